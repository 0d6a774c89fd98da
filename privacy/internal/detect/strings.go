package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// stringEnd returns the end of the string whose quote is at i. One that is not closed ends with its line.
func (s *scanner) stringEnd(i int) int {
	text, quote, start := s.text, s.text[i], i+1
	for i++; i < len(text) && text[i] != quote && text[i] != '\n' && text[i] != '\r'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return s.looked(start, min(i, len(text)))
}

// stringText also knows three quotes around a block, and the doubled quote of YAML and SQL.
func (s *scanner) stringText(quote int) (start, end int) {
	if c := s.text[quote]; s.at(quote+1) == c && s.at(quote+2) == c {
		start = s.skip(quote+3, word.Space)
		if end = s.find(start, string(s.near(quote, 3))); end < len(s.text) {
			return start, word.Back(s.text, end, start, word.Space)
		}
	}
	for end = s.stringEnd(quote); end > quote+1 && word.Starts(s.from(end), "''") && s.is(end+2, word.Alnum); {
		end = s.stringEnd(end + 1)
	}
	return quote + 1, end
}

// opensString is false for a quote that closes one, as in "?token="+t.
func (s *scanner) opensString(quote int) bool {
	next := s.at(s.skip(quote+1, word.Blank))
	if bytes.IndexByte([]byte("+,;:)]}>\r\n"), next) < 0 && (next != '.' && next != '/' || s.is(quote+2, word.Alnum)) {
		return true
	}
	end := s.skip(quote+2, word.Token)
	return (s.at(end) == s.text[quote] || s.at(end) == '=') && word.Random(s.text[quote+1:min(end, len(s.text))])
}
