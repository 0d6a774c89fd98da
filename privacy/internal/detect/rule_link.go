package detect

import (
	"bytes"

	"belay/privacy/internal/word"
)

// The rules in this file read the secrets in links that grant access by themselves: to reset a password, or to post to a webhook.

// secretLinkWords stand in the paths of such links.
var secretLinkWords = word.NewList(`reset resets recover recovery verify confirm activate invite invites invitation invitations
	unlock magic unsubscribe hook hooks webhook webhooks shares`)

// findInPath hides a random segment of a path, if a segment shortly before it announces a secret.
func findInPath(s *scanner, start, end int) {
	n := name{start: s.wordBefore(start), end: start - 1}
	segment, v := s.spelling(n), s.text[start:end]
	if len(v) < 20 || s.at(n.start-1) != '/' || s.at(end) == '.' && s.is(end+1, word.Letter) {
		return
	}
	// After a plural, such as /sessions/ or /tokens/, comes an id. So does a UUID that another segment follows.
	announced := s.roleOf(n.start, n.end).IsSecret() && !word.Ends(segment, "s") ||
		inSecretLink(s.text, start) && !isCollection(segment) && !commitWords.Has(segment) &&
			(!word.UUID(v) || s.at(end) != '/' || !s.is(end+1, word.Alnum))
	if announced && (word.Opaque(v) || word.Random(v) && !word.ReadsAsWords(v) && !word.Only(v, word.Digit|word.Dash)) {
		s.hide(name{role: word.Secret}, start, end)
	}
}

// inSecretLink reports whether one of the last three segments of the path before i makes the link one that grants access.
func inSecretLink(t text, i int) bool {
	const reach, segments = 128, 3
	start := i
	for start > max(0, i-reach) && !t.is(start-1, word.Space|word.Quote) && t[start-1] != '<' && t[start-1] != '>' {
		start--
	}
	path, _, _ := bytes.Cut(t[start:i], []byte("?"))
	if bytes.Contains(path, []byte("/services/T")) { // Slack's webhooks
		return true
	}
	for range segments {
		path = bytes.TrimRight(path, `/\`)
		slash := bytes.LastIndexByte(path, '/')
		if slash < 0 || word.At(path, slash-1) == '/' { // the host
			return false
		}
		if segment := path[slash+1:]; len(segment) < 32 && word.HasWord(segment, secretLinkWords) && !isAssetName(segment) {
			return true
		}
		path = path[:slash]
	}
	return false
}
