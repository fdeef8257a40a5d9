// Package sources tests scripts, skills, the graph and Tool Box's registry through the built binary.
package sources
