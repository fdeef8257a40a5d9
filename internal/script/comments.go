package script

import (
	"slices"
	"strings"
)

// line is a line of a comment, without its marker.
type line struct {
	number int
	text   string
	// indent counts the characters before the text.
	indent int
}

func lineOf(number int, whole, comment string) line {
	comment = strings.TrimSpace(comment)
	return line{number, comment, strings.Index(whole, comment)}
}

// leadingComments gives the comment blocks that stand before a file's code.
func leadingComments(source string) [][]line {
	var blocks [][]line
	var block []line
	closer, number := "", 0
	for text := range strings.Lines(source) {
		number++
		whole := text
		text = strings.TrimSpace(text)
		if closer == "" {
			if text, closer = openBlock(text); closer != "" {
				blocks, block = append(blocks, block), nil
			}
		}
		comment, isComment := cutMarker(text)
		switch {
		case closer == metadataEnd:
			if text == metadataEnd {
				closer = ""
			}
		case closer != "":
			comment, _, closed := strings.Cut(text, closer)
			block = append(block, lineOf(number, whole, strings.TrimLeft(comment, "*")))
			if closed {
				closer = ""
			}
		case isPreamble(text):
			blocks, block = append(blocks, block), nil
		case isComment:
			block = append(block, lineOf(number, whole, comment))
		case hasAnyPrefix(text, "function ", "async function ", "class ", "export ") && !strings.Contains(text, " main("):
			// JSDoc right above a function is about that function's parameters.
			return append(blocks, slices.DeleteFunc(block, func(l line) bool { return strings.HasPrefix(l.text, "@param {") }))
		default:
			return append(blocks, block)
		}
	}
	return append(blocks, block)
}

// openBlock gives the rest of a line that opens a block, and what closes that block.
func openBlock(text string) (rest, closer string) {
	if text == metadataStart {
		return text, metadataEnd
	}
	for _, pair := range [][2]string{{"/*", "*/"}, {"<#", "#>"}} {
		if rest, ok := strings.CutPrefix(text, pair[0]); ok {
			return rest, pair[1]
		}
	}
	return text, ""
}

func cutMarker(text string) (comment string, found bool) {
	for _, marker := range []string{"#", "//", "--", "::", "REM ", "rem "} {
		if rest, ok := strings.CutPrefix(text, marker); ok {
			return strings.TrimSpace(strings.TrimLeft(rest, marker[len(marker)-1:])), true
		}
	}
	return "", strings.EqualFold(text, "rem")
}

// isPreamble reports whether a line may stand before the description without being part of it.
func isPreamble(text string) bool {
	return text == "" || hasAnyPrefix(strings.ToLower(text),
		"#!", "set -", "'use strict'", `"use strict"`, "use strict", "use warnings", "<?php", "@echo off", "# -*-", "# coding", "# vim:",
		"# shellcheck ", "# ruff:", "# pylint:", "# mypy:", "# flake8:", "# type:", "# frozen_string_literal", "// @ts-", "// eslint-", "#requires ")
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func docstringBlock(doc string, first int) []line {
	var block []line
	for text := range strings.Lines(doc) {
		block = append(block, lineOf(first+len(block), text, text))
	}
	return block
}
