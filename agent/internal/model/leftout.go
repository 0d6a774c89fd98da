package model

import (
	"strings"

	"belay/internal/screen"
)

// leftOut says what a request lacks of its chat, apart from what a summary stands for.
type leftOut struct {
	shrunk  int // messages whose exhibits are down to a line
	replies int // that are gone with their results
	bytes   int // cut out of results and attachments
	words   int // messages of the tester's that are cut or gone
}

func (l leftOut) String() string {
	var all []string
	add := func(count int, noun, fate string) {
		if count > 0 {
			all = append(all, screen.Count(count, noun)+fate)
		}
	}
	add(l.shrunk, "old result", " shrunk to a line")
	add(l.replies, "old answer", " left out")
	add(l.bytes, "byte", " of results and attachments cut")
	add(l.words, "message", " of yours cut or left out (/note keeps an order for good)")
	return strings.Join(all, "; ")
}

// losesMoreThan reports whether l lacks something that cannot be read again, and that was not missing before.
func (l leftOut) losesMoreThan(before leftOut) bool {
	return l.bytes > 0 && l.bytes != before.bytes || l.replies > before.replies || l.words > before.words
}
