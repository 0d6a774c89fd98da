package mitmproxy

import (
	"bytes"
	"iter"
	"strconv"
)

// A value is a typed netstring: a length, a colon, that many bytes, and a byte for the type. A list or a dictionary is
// taken apart only when it is asked, so no depth of nesting costs anything.
type value struct {
	kind byte // 0 if the value is absent
	data []byte
}

const (
	dictionary = '}'
	list       = ']'
	null       = '~'

	maxDigits = 12
)

// SizeOfNext returns the whole size of the value that a text starts with.
func SizeOfNext(start []byte) (size int, ok bool) {
	digits, _, found := bytes.Cut(start[:min(len(start), maxDigits+1)], []byte(":"))
	length, err := strconv.ParseUint(string(digits), 10, strconv.IntSize-2)
	return len(digits) + len(":") + int(length) + len("}"), found && err == nil
}

func cutValue(text []byte) (v value, rest []byte, ok bool) {
	size, ok := SizeOfNext(text)
	if !ok || size > len(text) {
		return value{}, nil, false
	}
	return value{kind: text[size-1], data: text[bytes.IndexByte(text, ':')+1 : size-1]}, text[size:], true
}

// elements yields those of a list, or the keys and values of a dictionary in turn, as far as they are whole.
func (v value) elements() iter.Seq[value] {
	return func(yield func(value) bool) {
		element, rest, ok := cutValue(v.data)
		for ok && (v.kind == list || v.kind == dictionary) && yield(element) {
			element, rest, ok = cutValue(rest)
		}
	}
}

// at returns an element of a list.
func (v value) at(index int) value {
	for element := range v.elements() {
		if index == 0 {
			return element
		}
		index--
	}
	return value{}
}

// get returns the value of a dictionary's key.
func (v value) get(key string) value {
	isKey, found := true, false
	for element := range v.elements() {
		if found {
			return element
		}
		found, isKey = isKey && string(element.data) == key, !isKey
	}
	return value{}
}

func (v value) exists() bool { return v.kind != 0 && v.kind != null }

func (v value) isTrue() bool { return v.text() == "true" }

// text returns a string, or a number or a boolean as it is written.
func (v value) text() string { return string(v.data) }
