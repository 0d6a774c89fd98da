package privacy

import (
	"fmt"
	"strings"
	"testing"

	"belay/internal/httpmsg"
)

// A testChat is one model in an engagement.
type testChat struct {
	*Redactor
	author *Author
}

func newTestChat(t *testing.T) testChat {
	engagement := &Known{}
	return testChat{mustRedactor(t, Options{Mode: Balanced, Known: engagement}), engagement.NewAuthor()}
}

func (c testChat) hide(value string) { c.known.Add(Sighting{Kind: Custom, Spelling: value}) }

func (c testChat) writes(text string) ModelText {
	reply := Reply{Text: text}
	return c.author.RecordReply(reply, c.author.Provenance(reply, c.Redactor)).Text
}

// Whichever of two values is the hidden one, the model must get the same text back.
func TestNoMethodConfirmsAGuess(t *testing.T) {
	t.Parallel()
	const text, kept, hidden = "try 4711 or 4712", "try 4711 or 4712", "try [REDACTED] or [REDACTED]"
	for _, secret := range []string{"4711", "4712"} {
		c := newTestChat(t)
		c.hide(secret)
		call := c.writes(text)
		draft := call.Draft(text, c.Redactor)
		for want, methods := range map[string]map[string]Clean{
			kept: {
				"OwnText":                   c.author.OwnText(call, c.Redactor),
				"FromArguments":             c.FromArguments(text, call),
				"ArgumentError":             c.ArgumentError(text, call),
				"QuotingArguments":          c.QuotingArguments(text, call),
				"OutputWithUniformStandIns": c.OutputWithUniformStandIns(text, Strict, call.PlainInput()),
			},
			hidden: {
				"DecoderOutput":        c.DecoderOutput(text, call.EncodedInput("dHJ5")),
				"StoredDraft":          c.StoredDraft(draft),
				"StoredDraftWithHosts": c.StoredDraftWithHosts(draft),
				"QuotingDrafts":        c.QuotingDrafts(text, draft),
			},
		} {
			for name, got := range methods {
				if got.String() != want {
					t.Errorf("with %s hidden, %s gives %q", secret, name, got)
				}
			}
		}
		if !call.MayHoldGuess("/4799", c.Redactor) || call.MayHoldGuess("/cart", c.Redactor) {
			t.Errorf("with %s hidden, MayHoldGuess does not go by the shape", secret)
		}
	}
}

func TestAValueHiddenAfterItWasWrittenGoesWithAllWordsOfItsShape(t *testing.T) {
	t.Parallel()
	const text = "orders 4711 and 4712, page 12"
	c := newTestChat(t)
	draft := c.writes(text).Draft(text, c.Redactor)
	c.hide("4711")
	if got := c.StoredDraft(draft).String(); got != "orders [REDACTED] and [REDACTED], page 12" {
		t.Errorf("got %q", got)
	}
}

func TestALookAlikeThatTheModelReadInTrafficStays(t *testing.T) {
	t.Parallel()
	const text = "orders 4712 and 4713"
	c := newTestChat(t)
	c.hide("4711")
	c.author.RecordShown(c.Text("GET /orders/4712"))
	if got := c.StoredDraft(c.writes(text).Draft(text, c.Redactor)).String(); got != "orders 4712 and [REDACTED]" {
		t.Errorf("got %q", got)
	}
}

func TestOwnTextIsRedactedOnceTheModeTightens(t *testing.T) {
	t.Parallel()
	c := newTestChat(t)
	written := c.writes("see https://shop.example/")
	if got := c.author.OwnText(written, c.In(Strict)).String(); strings.Contains(got, "shop") || !strings.Contains(got, "host-") {
		t.Errorf("got %q", got)
	}
}

func TestAnEditOfTextThatALooserModeShowedCountsAsWrittenInThatMode(t *testing.T) {
	t.Parallel()
	const shown = "GET / HTTP/1.1\r\nHost: shop.example\r\n\r\n"
	c := newTestChat(t)
	call := c.author.RecordReply(Reply{}, Strict.String()).Text
	if draft := call.EditedDraft(httpmsg.Draft{Base: shown}, shown, c.In(Balanced)); c.In(Strict).ShowsDraft(draft) {
		t.Errorf("STRICT shows %+v", draft)
	}
}

// BenchmarkEditingALargeRequest has a look-alike of a hidden value on each line. Its speed must not depend on the size.
func BenchmarkEditingALargeRequest(b *testing.B) {
	for _, lines := range []int{10_000, 80_000} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			var captured strings.Builder
			for id := range lines {
				fmt.Fprintf(&captured, "{\"id\":%d}\n", 100_000+id)
			}
			known := &Known{}
			known.Add(Sighting{Kind: Custom, Spelling: "471100"})
			r, err := New(Options{Mode: Balanced, Salt: make([]byte, 32), Known: known})
			if err != nil {
				b.Fatal(err)
			}
			call := known.NewAuthor().RecordReply(Reply{}, Balanced.String()).Text
			b.SetBytes(int64(captured.Len()))
			for b.Loop() {
				call.EditedDraft(httpmsg.Draft{Base: captured.String()}, captured.String()+"an edit", r)
			}
		})
	}
}
