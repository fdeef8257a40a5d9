// Package search tests search through the built binary.
package search
