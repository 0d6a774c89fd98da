package journal

import (
	"slices"
	"testing"

	"belay/agent/events"
	"belay/agent/internal/model"
	"belay/internal/store"
)

func newJournal(t *testing.T) *Journal {
	st, err := store.OpenMemory(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = st.Close() })
	return New(st.Chats.New())
}

// Released chats hold this JSON, so it must not follow a change of Go names.
func TestEntriesKeepTheirStoredForm(t *testing.T) {
	for _, stored := range []string{
		`{"Asked":{"Text":"see @1","Attach":[1],"Resolved":true,"After":2,"Again":true},"Erased":true}`,
		`{"Reply":{"Text":"hi","Calls":[{"ID":"c","Name":"n","Arguments":"{}"}],` +
			`"By":{"Model":"m","Local":true,"NoModel":false,"Backend":"b","Mode":1},` +
			`"Stamp":"s","Opaque":"e30=","After":"AQ==","Fallback":"e30=","Bound":true,"History":"Ag=="}}`,
		`{"Result":{"Outcome":"ok","Exchanges":[1],"Cites":[2],"Offers":["n"]},"Running":true}`,
		`{"Attached":1,"Speaker":{"Backend":"b","Model":"m","Local":true,"NoModel":true}}`,
		`{"Text":{"Delta":"hi","Reasoning":true,"Restart":true},"Call":{"Tool":"n","Arguments":"{}"}}`,
		`{"Decided":{"Subject":3,"Decision":4,"Note":"no"},"Notice":{"Text":"hi"},"Ended":{"Stopped":true,"CutOff":true,"Error":"e"}}`,
	} {
		const quote = `{"Attached":{"ID":1,"Method":"GET","URL":"u","Status":200,"Size":3,"Secrets":4},"Shown":"s","Frozen":"AQ=="}`
		e, err := decodeEntry(store.ChatEntry{Data: []byte(stored), Quote: []byte(quote)})
		if again := e.encode(); err != nil || string(again.Data) != stored || string(again.Quote) != quote {
			t.Errorf("%s\nis stored again as\n%s %s, %v", stored, again.Data, again.Quote, err)
		}
	}
}

func TestThePiecesOfAReplyAreSavedAsFewEntriesInOrder(t *testing.T) {
	j := newJournal(t)
	j.Add(Entry{Asked: &Question{Text: "hello"}})
	for _, piece := range []events.Text{{Delta: "hm", Reasoning: true}, {Delta: "m", Reasoning: true},
		{Delta: "he"}, {Delta: "llo"}} {
		j.AddText(piece)
	}
	j.Add(Entry{Ended: &events.Ended{Stopped: true}})
	entries, err := j.Entries(t.Context())
	var got []events.Event
	for _, e := range entries {
		got = append(got, e.Event())
	}
	want := []events.Event{
		events.Asked{Text: "hello"}, events.Text{Delta: "hmm", Reasoning: true}, events.Text{Delta: "hello"},
		events.Ended{Stopped: true},
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOnlyTheTurnThatShowedAForgottenExchangeLosesItsReply(t *testing.T) {
	j := newJournal(t)
	reply := func(text string) {
		j.Add(Entry{Text: &events.Text{Delta: text}}, Entry{Reply: &model.PastReply{Text: text}}, Entry{Ended: &events.Ended{}})
	}
	j.Add(Entry{Asked: &Question{Text: "hello"}})
	reply("kept")
	j.Add(Entry{Asked: &Question{Text: "see @1"}}, Entry{Attached: 1}) // an attachment with no quote has been forgotten
	reply("drawn from it")
	entries, err := j.Entries(t.Context())
	if err != nil || writtenIn(entries) != "kept\nkept\n" {
		t.Errorf("the model's words are now %q, %v", writtenIn(entries), err)
	}
	if !slices.ContainsFunc(entries, func(e Entry) bool { return e.Event() == events.Notice{Text: erasedNotice} }) {
		t.Error("the tester is not told that a reply was erased")
	}
}
