package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/internal/screen"
)

// inline formats code, emphasis and web links in one line. A mark counts only
// where a word starts or ends, so */*, 7*7 and alert`1` keep theirs.
func inline(line string) screen.Text {
	s := spans{line: line}
	for at := 0; at < len(line); {
		switch line[at] {
		case '`':
			at = s.code(at)
		case '*':
			at = s.stars(at)
		case '[':
			if startsWord(line[:at]) {
				s.label = s.open(at, at+1)
			}
			at++
		case ']':
			at = s.link(at)
		default:
			at++
		}
	}
	s.take(len(line), len(line))
	return screen.Join(s.parts...)
}

// spans is a line being formatted. An opening mark is a part of its own, and
// stays unless it is closed. Open marks are known by the index after theirs.
type spans struct {
	line     string
	taken    int // bytes of line that are in parts
	parts    []screen.Text
	emphasis [4]int // by the number of stars
	label    int
}

// take adds the text up to end, and skips to next.
func (s *spans) take(end, next int) {
	s.parts = append(s.parts, screen.Escape(s.line[s.taken:end]))
	s.taken = next
}

func (s *spans) open(from, to int) int {
	s.take(from, from)
	s.take(to, to)
	return len(s.parts)
}

// close drops an opening mark and the closing one at line[from:to], and styles
// what is between them. Marks left open in there stay as text.
func (s *spans) close(opened, from, to int, style screen.Style) {
	s.take(from, to)
	s.parts = append(s.parts[:opened-1], screen.Join(s.parts[opened:]...).Styled(style))
	for i, other := range s.emphasis {
		if other >= opened {
			s.emphasis[i] = 0
		}
	}
	if s.label >= opened {
		s.label = 0
	}
}

func (s *spans) code(at int) (next int) {
	n := runLength(s.line[at:])
	before := s.line[:at]
	if !startsWord(before) && !strings.HasSuffix(before, "`/") {
		return at + n
	}
	end := codeEnd(s.line, at)
	if end == at+n {
		return end
	}
	content := s.line[at+n : end-n]
	// Between longer marks, a space at each end only sets off a backtick.
	if n > 1 && len(content) > 2 && content[0] == ' ' && content[len(content)-1] == ' ' {
		content = content[1 : len(content)-1]
	}
	s.take(at, end)
	s.parts = append(s.parts, screen.Escape(content).Styled(codeStyle))
	return end
}

// codeEnd returns where the code that opens at line[at] ends or, if nothing
// closes it, where its opening backticks do.
func codeEnd(line string, at int) int {
	n := runLength(line[at:])
	for end := at + n; ; {
		i := strings.IndexByte(line[end:], '`')
		if i < 0 {
			return at + n
		}
		run := runLength(line[end+i:])
		end += i + run
		if run == n {
			return end
		}
	}
}

func (s *spans) stars(at int) (next int) {
	n := runLength(s.line[at:])
	if n >= len(s.emphasis) {
		return at + n
	}
	before, after := s.line[:at], s.line[at+n:]
	closes := closesEmphasis(before, after)
	switch {
	case closes && s.emphasis[n] > 0:
		s.closeEmphasis(at, n)
	case closes && n == 3 && s.emphasis[1] > 0 && s.emphasis[2] > 0:
		inner := 1
		if s.emphasis[2] > s.emphasis[1] {
			inner = 2
		}
		s.closeEmphasis(at, inner)
		s.closeEmphasis(at+inner, n-inner)
	case startsWord(before) && opensEmphasis(after, n):
		s.emphasis[n] = s.open(at, at+n)
	}
	return at + n
}

func (s *spans) closeEmphasis(at, stars int) {
	styles := [...]screen.Style{1: screen.Italic, 2: screen.Bold, 3: screen.Italic | screen.Bold}
	s.close(s.emphasis[stars], at, at+stars, styles[stars])
}

// link shows the destination after the label. Other schemes than the web's are
// likely payloads, and stay as written.
func (s *spans) link(at int) (next int) {
	opened, rest := s.label, s.line[at+1:]
	s.label = 0
	if opened == 0 || !strings.HasPrefix(rest, "(http://") && !strings.HasPrefix(rest, "(https://") {
		return at + 1
	}
	end := closingParenthesis(rest)
	if end < 0 {
		return at + 1
	}
	next = at + 1 + end + 1
	s.close(opened, at, next, screen.Underline)
	s.parts = append(s.parts, screen.Fixed(" ("), screen.Escape(rest[1:end]).Styled(screen.Blue), screen.Fixed(")"))
	return next
}

func closingParenthesis(s string) int {
	depth := 0
	for i := 0; i < len(s) && s[i] != ' '; i++ {
		switch s[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

// startsWord reports whether a word can start after before.
func startsWord(before string) bool {
	const lookBack = 8
	before = strings.TrimRight(before[max(len(before)-lookBack, 0):], `([*"`)
	r, _ := utf8.DecodeLastRuneInString(before)
	return before == "" || separatesWords(r)
}

// opensEmphasis is stricter with one star, which is also the wildcard.
func opensEmphasis(after string, stars int) bool {
	r, _ := utf8.DecodeRuneInString(after)
	if after == "" || r == ' ' {
		return false
	}
	return stars > 1 || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("`“", r)
}

func closesEmphasis(before, after string) bool {
	if before == "" || strings.IndexByte(` /\=(`, before[len(before)-1]) >= 0 {
		return false
	}
	const lookAhead = 8
	after = strings.TrimLeft(after[:min(len(after), lookAhead)], `.,:;!?)]"`)
	r, _ := utf8.DecodeRuneInString(after)
	return after == "" || separatesWords(r) || strings.HasPrefix(after, "(http") || strings.HasPrefix(after, "'s")
}

// separatesWords covers the space and everything from the dashes and curly
// quotes upwards, where the scripts that are written without spaces lie.
func separatesWords(r rune) bool { return r == ' ' || r >= '\u2000' }
