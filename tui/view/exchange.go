package view

import (
	"fmt"

	"belay/internal/httpmsg"
	"belay/internal/store"
)

// Caveats returns a word for each thing that a list must say of an exchange.
func Caveats(s store.Summary) []string {
	var words []string
	if s.Partial.Any() {
		words = append(words, s.Partial.String())
	}
	if s.Source == httpmsg.FromBelay {
		words = append(words, "sent")
	}
	if s.Source == httpmsg.FromRepeater {
		words = append(words, "Repeater")
	}
	if s.Source == httpmsg.FromDefinition {
		words = append(words, "definition")
	}
	return words
}

// BurpNumber names a row of Burp's history. It has no "#", which is for belay's own ids.
func BurpNumber(number int64) string { return fmt.Sprint("Burp ", number) }

// BodySize returns the size of a response's body, with "?" for one that the capture may lack.
func BodySize(s store.Summary) string {
	if s.Partial.Response && s.Size == 0 {
		return "? B"
	}
	return Size(s.Size)
}

// URL returns an exchange's address, with "?" after a scheme that is a guess.
func URL(s store.Summary) string {
	if s.Guessed {
		return s.Target.Scheme() + "?://" + s.Target.Authority() + s.Path
	}
	return s.URL()
}

// Remarks returns, in sentences, what a reader of x must know to trust it.
func Remarks(x httpmsg.Exchange) []string {
	var remarks []string
	if x.Partial.Request {
		remarks = append(remarks, "partial request: "+whyPartial(x.Request)+", so it is never replayed")
	}
	if x.Partial.Response {
		remarks = append(remarks, "partial response: "+whyPartial(x.Response))
	}
	if x.Partial.Any() {
		remarks = append(remarks, `importing a whole export, such as Burp's "Save items" with base64, completes it`)
	}
	if x.Stripped {
		remarks = append(remarks, httpmsg.StrippedRemark)
	}
	if x.Guessed {
		remarks = append(remarks, "the scheme and port are a guess")
	}
	if len(x.Response) == 0 && !x.Partial.Response {
		remarks = append(remarks, "no response was recorded")
	}
	if x.Note != "" {
		remarks = append(remarks, "note: "+x.Note)
	}
	if x.Annotation.Text != "" {
		remarks = append(remarks, "a model's note: "+x.Annotation.Text)
	}
	return remarks
}

// whyPartial says what is wrong with a partial message.
func whyPartial(message []byte) string {
	if httpmsg.Parse(message).LacksBody() {
		return "its body is missing from the capture"
	}
	return "its source cut or altered it"
}
