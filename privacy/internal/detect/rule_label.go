package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// labelRules read a name and its value that stand in two fields, in either order: name="password" value="…",
// or {"value": "…", "name": "password"}. The name, such as "password" here, is called the label.
type labelRules struct {
	pendingLabel name // a secret's label that waits for its value
	pendingValue int  // the start of a value that waits for its label, or 0
}

// expectValue makes n the label of a value field that follows closely.
func (l *labelRules) expectValue(n name) { l.pendingLabel = n }

// tryNameField reads the value at i of a field such as "name" or "key" as a label.
// For "key" or "code" it reports whether the value was a label. If not, that value may be a secret itself.
func (l *labelRules) tryNameField(s *scanner, field name, i int) bool {
	i = s.skip(i, word.Blank)
	label := name{start: i, quoted: true}
	if s.is(i, word.Quote) {
		label.start++
	} else if field.quoted || s.form == FormBody || s.at(field.start-1) == '?' || s.at(field.start-1) == '&' {
		return false
	}
	window := s.before(min(len(s.text), label.start+longestName))
	label.end = word.Skip(window, label.start, word.Name|word.Subscript|word.Slash)
	if s.is(i, word.Quote) && s.at(label.end) != s.text[i] {
		label.end = word.Until(window, label.end, word.Quote|word.Newline)
		label.role = roleOfPhrase(s, label)
	} else {
		label.role = s.roleOf(label.start, label.end)
	}
	if !isSensitiveLabel(s, field, label) {
		return field.role == word.KeyOrCode && !word.Random(s.spelling(label)) && isKeyBeforeValue(s.text, field, label)
	}
	if s.text[field.end] == '=' && label.role.MayBeSecret() && inButton(s.text, field.start) {
		label.role = word.SecretIfRandom
	}
	if !label.role.MayBeSecret() && l.pendingLabel.role.IsSecret() && inOneRecord(s.text, l.pendingLabel.end, i) {
		return false // a secret's label outranks one of another kind
	}
	l.pendingLabel = label
	switch {
	case word.Ends(s.before(field.start), "form-data; "), word.Ends(s.before(field.start), "form-data;"):
		readMultipartBody(s, label)
	case l.pendingValue > 0 && inOneRecord(s.text, valueEnd(s.text, l.pendingValue, field.start), field.start):
		readLabelledValue(s, label, l.pendingValue)
	case !field.quoted && s.text[field.end] == '=':
		readLabelledElement(s, field, label)
	}
	if label.role.MayBeSecret() {
		l.pendingValue = 0
	}
	return field.role != word.KeyOrCode || isKeyBeforeValue(s.text, field, label) || word.Ordinary(s.spelling(label), 10)
}

// roleOfPhrase is roleOf for a label with spaces in it. Most are captions, and their last letters show that.
func roleOfPhrase(s *scanner, label name) word.Role {
	last := s.text[max(label.start, label.end-3):label.end]
	if len(last) == 3 && word.Only(last, word.Lower) && !word.MayHaveRole(last) {
		return word.NoRole
	}
	return s.roleOf(label.start, label.end)
}

// readValueField reads the value at i of a field such as "value" or "content", now or once its label is known.
func (l *labelRules) readValueField(s *scanner, field name, i int) {
	label := l.pendingLabel
	l.pendingLabel = name{}
	switch {
	case label.end > 0 && inOneRecord(s.text, label.end, i):
		readLabelledValue(s, label, i)
		l.pendingValue = i
		if label.role.MayBeSecret() { // otherwise a secret's label may still follow
			l.pendingValue = 0
		}
	case word.Starts(s.spelling(field), "key") || word.Starts(s.spelling(field), "name"): // "keyValue": "X-API-Key"
		l.tryNameField(s, field, i)
	default:
		l.pendingValue = i
		readAfterSibling(s, field, i)
	}
}

// readAfterSibling takes the member before a value field for its label, whatever that member is called:
// {"setting": "smtp_password", "data": "…"}. That is weak evidence, so a secret must also look like one.
func readAfterSibling(s *scanner, field name, i int) {
	comma := word.SkipBack(s.text, field.start-1, field.start-longestName, word.Space) - 1
	quote := s.skip(i, word.Blank)
	if !field.quoted || s.at(comma) != ',' || s.at(comma-1) != '"' || !s.is(quote, word.Quote) {
		return
	}
	label := name{start: word.SkipBack(s.text, comma-1, comma-longestName, word.Name|word.Slash), end: comma - 1, quoted: true}
	label.role = s.roleOf(label.start, label.end)
	switch {
	case s.at(label.start-1) != '"':
	case label.role.IsPersonal():
		readString(s, label, quote)
	default:
		readSecretLikeString(s, label, quote)
	}
}

// isSensitiveLabel reports whether a label can make its value something to hide, given the field that holds the label.
func isSensitiveLabel(s *scanner, field, label name) bool {
	switch spelled := s.spelling(field); {
	case label.role == word.NoRole || label.role == word.ValueField:
		return false
	case label.role == word.KeyOrCode || label.role == word.SecretIfRandom:
		return word.Equal(spelled, "name")
	case word.Ends(spelled, "type"):
		return word.Equal(spelled, "type") && (label.role == word.Password || label.role == word.Phone)
	case label.role == word.NameField:
		return s.personal != nil && word.IsPlainName(s.spelling(label))
	case label.role.IsHost():
		return s.hosts != nil
	}
	return !word.Random(s.spelling(label))
}

// inButton reports whether i is in the tag of a button or a box to tick, whose value is mostly a caption or a flag.
func inButton(t text, i int) bool {
	floor := max(0, i-longestName)
	open := bytes.LastIndexAny(t[floor:i], "<>")
	if open < 0 || t[floor+open] != '<' {
		return false
	}
	tag, _, _ := bytes.Cut(t.near(floor+open, 2*longestName), []byte(">"))
	return word.Starts(tag, "<button ") || containsAny(tag, []string{` type="submit"`, ` type="checkbox"`, ` type="radio"`})
}

// isKeyBeforeValue reports whether the field is a "key" that "value" follows, as in {"key": "colour", "value": "teal"}.
func isKeyBeforeValue(t text, field, label name) bool {
	next := label.end
	for next < min(len(t), label.end+longestName) && (t.is(next, word.Space|word.Quote) || t[next] == ',') {
		next++
	}
	return word.Ends(t.before(field.end), "key") && word.Starts(t.from(next), "value")
}

// valueEnd returns the end of the quoted value at i, or the start of an unquoted one. It returns at most limit.
func valueEnd(t text, i, limit int) int {
	i = t.skip(i, word.Blank)
	if !t.is(i, word.Quote) {
		return min(i, limit)
	}
	if n := bytes.IndexByte(t[min(i+1, limit):limit], t[i]); n >= 0 {
		return i + 1 + n
	}
	return limit
}

// inOneRecord reports whether two offsets lie in the same tag, object or item of a list.
func inOneRecord(t text, from, to int) bool {
	if from > to || to-from > nearby {
		return false
	}
	between := t[from:to]
	return !bytes.ContainsAny(between, "<>{}") && !bytes.Contains(between, []byte("- ")) && !bytes.Contains(between, []byte("\n\n"))
}

func readLabelledValue(s *scanner, label name, i int) {
	i = s.skip(i, word.Blank)
	switch {
	case s.is(i, word.Quote):
		readString(s, label, i)
	case s.at(i) == '[' || s.at(i) == '{' || s.is(i, word.Digit) && s.is(word.SkipBack(s.text, i, 0, word.Blank)-2, word.Quote):
		readValue(s, label, i)
	case s.startsCode(i):
	case s.at(i-1) == ' ':
		readUnquoted(s, label, i, settingEnd(s, i))
	default:
		readUnquoted(s, label, i, unquotedEnd(s, i))
	}
}

// readLabelledElement reads <textarea name="private_key">…</textarea> and <span id="api-key">…</span>.
func readLabelledElement(s *scanner, field, label name) {
	start, end := elementText(s, label.end)
	v := s.text[start:end]
	if label.isPersonal() && (label.role < word.Person && label.role != word.NameField || !word.Equal(s.spelling(field), "id")) ||
		word.SecretLike(v) && (bytes.IndexByte(v, ' ') < 0 || !word.Equal(s.spelling(field), "id")) ||
		label.role.IsSecret() && (word.Starts(s.from(end), "</textarea") || word.Starts(s.from(end), "</value")) {
		readElementValue(s, label, start, end)
	}
}

// readMultipartBody reads the content of the part whose Content-Disposition holds the label.
func readMultipartBody(s *scanner, label name) {
	headers := s.near(label.end, nearby)
	for i := range headers {
		if rest := headers[i:]; word.Starts(rest, "\n\r\n") || word.Starts(rest, "\n\n") {
			start := label.end + i + 1 + bytes.IndexByte(rest[1:], '\n') + 1
			end := s.index(start-1, "\n--")
			for word.Starts(s.from(end), "\n-----begin") || word.Starts(s.from(end), "\n-----end") { // PEM, not a boundary
				end = s.index(end+1, "\n--")
			}
			readUnquoted(s, label, start, word.SkipBack(s.text, end, start, word.Newline))
			return
		}
	}
}
