package privacy

import (
	"maps"
	"strings"

	"belay/internal/httpmsg"
)

// A handling says what happens to the guessable known values in a text. The numbers are stored.
type handling uint8

const (
	// hideInPlace hides each value where it stands, as in traffic.
	hideInPlace handling = iota
	// keepRecordedGuesses keeps the guesses that the provenance lists, and hides the look-alikes that it lists. Any other
	// value was hidden after the text was written, and is hidden together with all the words of its shape.
	keepRecordedGuesses
	// keepGuessable keeps them all. It is for text made from a call's arguments, in the chat that has those anyway.
	keepGuessable
	// keepQuoted keeps the values that stand in the call's arguments.
	keepQuoted
	// hideByShape hides every word with the shape of a hidden value. It is for what a decoder uncovers from unknown input.
	hideByShape
	// hideNothing hides nothing at all, not even values that nobody could guess.
	hideNothing
)

// A guessPolicy says what part a model had in a text, and so what may be hidden there without confirming a guess.
// It stays attached to the redacted text, since values can be hidden later too. The zero value is the policy for traffic.
type guessPolicy struct {
	handling   handling
	provenance string // as provenance.String writes it

	fromModel bool // the whole text was made from what the model wrote, so nothing is learned from it
	uniform   bool // all stand-ins must be alike, so that none can be compared with another
	realHosts bool // the text is fromModel, but holds hosts that the model did not write

	base          string // the captured text that the model edited
	written       string // what the model wrote, which the text may quote
	writtenLooser string // likewise, but written under a mode that showed the model real secrets
	fromAnyChat   bool   // written and writtenLooser may come from other chats
	readable      string // the words of a decoder's input that could be read without decoding it
}

func (p guessPolicy) allWritten() string { return p.written + p.writtenLooser }

// isModelsOwnWords reports whether a model wrote the whole text, as with a note. A random value or a mail address
// in it is then one that the model made up or was shown, so it is not hidden for its looks.
func (p guessPolicy) isModelsOwnWords() bool {
	return p.fromModel && p.handling == keepRecordedGuesses && !p.uniform
}

// forReader withdraws what only the backend that wrote the call is allowed, if r redacts for another reader.
func (p guessPolicy) forReader(r *Redactor, call ModelText) guessPolicy {
	if call.returnsToWriter(r) {
		return p
	}
	p.readable = ""
	if p.handling == keepGuessable || p.handling == keepQuoted {
		p.handling = keepRecordedGuesses
		p.provenance = call.provenance.String()
	}
	return p
}

// policyFromArguments is for a text that was made from a call's arguments.
func policyFromArguments(r *Redactor, call ModelText) guessPolicy {
	if !call.hasAuthor(r) {
		return guessPolicy{}
	}
	return guessPolicy{handling: keepGuessable, fromModel: r.mode >= call.provenance.mode}.forReader(r, call)
}

// policyOfToolOutput is for a text that a tool made from one input.
func policyOfToolOutput(r *Redactor, input ToolInput) guessPolicy {
	policy := policyFromArguments(r, input.call)
	if input.handling != keepGuessable && input.call.hasAuthor(r) {
		policy.handling = input.handling
		policy.provenance = input.provenance
		policy.readable = input.readable
	}
	return policy.forReader(r, input.call)
}

// policyQuotingArguments is for a text that may quote a call's arguments.
func policyQuotingArguments(r *Redactor, call ModelText) guessPolicy {
	switch {
	case !call.hasAuthor(r):
		return guessPolicy{}
	case r.mode < call.provenance.mode:
		return guessPolicy{handling: keepQuoted, writtenLooser: call.text + "\n"}.forReader(r, call)
	}
	return guessPolicy{handling: keepQuoted, written: call.text + "\n"}.forReader(r, call)
}

// policyQuotingDrafts is for a text that may quote any of the drafts.
func policyQuotingDrafts(r *Redactor, drafts ...httpmsg.Draft) guessPolicy {
	if len(drafts) == 0 {
		return guessPolicy{}
	}
	var written, writtenLooser, base strings.Builder
	all := provenance{mode: r.mode, guesses: fingerprints{}, lookAlikes: fingerprints{}}
	for _, d := range drafts {
		if r.ShowsDraft(d) {
			written.WriteString(d.Text + "\n")
		} else {
			writtenLooser.WriteString(d.Text + "\n")
		}
		base.WriteString(d.Base)
		one := parseProvenance(d.Provenance)
		maps.Copy(all.guesses, one.guesses)
		maps.Copy(all.lookAlikes, one.lookAlikes)
	}
	return guessPolicy{
		handling: keepRecordedGuesses, provenance: all.String(),
		base: base.String(), written: written.String(), writtenLooser: writtenLooser.String(),
	}
}
