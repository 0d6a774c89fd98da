package store

import (
	"regexp"
	"slices"
	"strconv"

	"belay/privacy"
)

// Traces tell what a text has from the exchanges that are being forgotten. The zero value finds nothing.
type Traces struct {
	ids     map[int64]bool
	words   wordSet         // that they have, and no other traffic has
	secrets *privacy.Copies // likewise; nil if there is none
}

// Has reports whether any of the exchanges is being forgotten.
func (t Traces) Has(ids ...int64) bool {
	return slices.ContainsFunc(ids, func(id int64) bool { return t.ids[id] })
}

var exchangeNumber = regexp.MustCompile(`\B#\d{1,18}\b`)

// In reports whether a text of a chat names one of the exchanges, or has a word or a pair of words that only they have.
func (t Traces) In(text string) bool {
	for _, number := range exchangeNumber.FindAllString(text, -1) {
		if id, _ := strconv.ParseInt(number[1:], 10, 64); t.ids[id] {
			return true
		}
	}
	return t.words.meets([]byte(text))
}

// Erase returns text without the secrets that only they have.
func (t Traces) Erase(text string) string {
	if t.secrets == nil {
		return text
	}
	return t.secrets.Erase(text)
}
