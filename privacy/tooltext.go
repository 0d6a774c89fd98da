package privacy

import (
	"crypto"
	_ "crypto/md5"    // for Digest
	_ "crypto/sha1"   // likewise
	_ "crypto/sha512" // likewise
	"encoding/hex"
	"io"
	"strings"

	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/privacy/internal/detect"
)

// The methods in this file redact text that a model had a part in. The package comment compares them.

// FromArguments redacts what a tool made from a call's arguments alone, for the chat of that call.
// Only known values that nobody could guess are hidden, unless the mode has tightened since the call.
func (r *Redactor) FromArguments(text string, call ModelText) Clean {
	return cleanArguments(r, text, policyFromArguments(r, call))
}

// ArgumentError redacts belay's complaint about a call's arguments. The text may quote them, but must hold no raw traffic.
func (r *Redactor) ArgumentError(text string, call ModelText) Clean {
	policy := policyQuotingArguments(r, call)
	policy.fromModel = policy.written != ""
	return cleanArguments(r, text, policy)
}

// cleanArguments skips the rules if the whole text was made from what the model wrote.
func cleanArguments(r *Redactor, text string, policy guessPolicy) Clean {
	p := newGuardedPass(r, policy)
	p.rules = p.rules && !policy.fromModel
	return p.cleanText(text)
}

// QuotingArguments is Text for a text that may quote a call's arguments, for the chat of that call.
func (r *Redactor) QuotingArguments(text string, call ModelText) Clean {
	return newGuardedPass(r, policyQuotingArguments(r, call)).cleanText(text)
}

// QuotingDrafts is Text for a text that may quote what models wrote in any chat, such as the answer of a server.
func (r *Redactor) QuotingDrafts(text string, written ...httpmsg.Draft) Clean {
	policy := policyQuotingDrafts(r, written...)
	policy.fromAnyChat = len(written) > 0
	return newGuardedPass(r, policy).cleanText(text)
}

// StoredDraft redacts a draft for any chat or client. The rules apply, with markers that have no handles to compare.
func (r *Redactor) StoredDraft(d httpmsg.Draft) Clean {
	if d.Provenance == "" {
		return r.Text(d.Text)
	}
	policy := guessPolicy{handling: keepRecordedGuesses, provenance: d.Provenance, base: d.Base}
	policy.fromModel = r.mode >= parseProvenance(d.Provenance).mode
	return newGuardedPass(r, policy).cleanText(d.Text)
}

// StoredDraftWithHosts is StoredDraft for a draft in which real hosts have replaced their
// aliases, such as an issue that was filed in Burp. In Strict, all its hosts get the same alias.
func (r *Redactor) StoredDraftWithHosts(d httpmsg.Draft) Clean {
	if d.Provenance == "" {
		return r.Text(d.Text)
	}
	policy := guessPolicy{handling: keepRecordedGuesses, provenance: d.Provenance, fromModel: true, uniform: true, realHosts: true}
	return newGuardedPass(r, policy).cleanText(d.Text)
}

// DecoderOutput redacts what a decoder made of its input. The rules apply, with markers that have no handles to compare.
func (r *Redactor) DecoderOutput(text string, input ToolInput) Clean {
	return newGuardedPass(r, policyOfToolOutput(r, input)).cleanText(text)
}

// OutputWithUniformStandIns is DecoderOutput with stand-ins that are all alike, those of hosts too. It works in
// mode or in the redactor's own, whichever is tighter. What the tripwire would ask about is hidden without asking,
// and nothing is learned from the text.
func (r *Redactor) OutputWithUniformStandIns(text string, mode Mode, input ToolInput) Clean {
	policy := policyOfToolOutput(r, input)
	if !policy.fromModel { // the text may hold real values
		return newGuardedPass(r, policy).cleanText(text)
	}
	policy.uniform = true
	policy.realHosts = policy.handling == hideInPlace
	p := newGuardedPass(r.In(min(mode, r.mode)), policy)
	c := Join(p.clean(splitMessages([]byte(text)))...)
	if !p.rules {
		return c
	}
	var parts []Clean
	at := 0
	for span := range detect.Suspects([]byte(c.text)) {
		parts = append(parts, Clean{text: c.text[at:span.Start]}, Clean{text: Marker(Credential, "")})
		at = int(span.End)
	}
	return Join(append(parts, Clean{text: c.text[at:]})...).withPolicy(policy)
}

// Digest returns the hash of a text, in hex. It knows MD5, SHA-1 and SHA-2. No known value is ever
// matched in the result, since hiding a digest would confirm the guess that it was made from.
func Digest(algorithm crypto.Hash, content string) Clean {
	h := algorithm.New()
	_, _ = io.WriteString(h, content) // a hash takes every write
	return Clean{text: hex.EncodeToString(h.Sum(nil))}.withPolicy(guessPolicy{handling: hideNothing})
}

// ToolInput says where the text that a tool was given came from, which decides what may be hidden in the tool's output.
type ToolInput struct {
	call       ModelText
	handling   handling
	provenance string
	readable   string // see guessPolicy
}

// PlainInput describes an argument that the tool shows as it is. Guessable values stay in the output.
func (t ModelText) PlainInput() ToolInput { return ToolInput{call: t, handling: keepGuessable} }

// EncodedInput describes an argument whose encoding can keep a value from the redactor, such as base64 or gzip.
// If the model has read the argument in traffic, the output is redacted like traffic. Otherwise the
// argument could be a real secret or a guess, so every word with the shape of a hidden value is hidden.
func (t ModelText) EncodedInput(argument string) ToolInput {
	input := ToolInput{call: t, handling: hideByShape, provenance: t.provenance.mode.String()}
	if t.author != nil && t.author.readInTraffic(strings.TrimRight(strings.TrimSpace(argument), "=")) {
		input.handling = hideInPlace
	}
	return input
}

// PercentEncodedInput is EncodedInput for percent escapes. The words between the escapes are the model's own, and stay.
func (t ModelText) PercentEncodedInput(argument string) ToolInput {
	input := t.EncodedInput(argument)
	input.readable = percentEscape().ReplaceAllString(argument, " ") + " "
	return input
}

var percentEscape = lazyregexp.New(`%[0-9a-fA-F]{2}`)

// ForwardedInput describes an argument that goes on to another model, and is therefore redacted like a stored draft.
func (t ModelText) ForwardedInput(d httpmsg.Draft) ToolInput {
	return ToolInput{call: t, handling: keepRecordedGuesses, provenance: d.Provenance}
}
