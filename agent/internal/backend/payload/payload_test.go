package payload

import (
	"encoding/json"
	"errors"
	"testing"

	"belay/agent/internal/backend"
	"belay/privacy"
)

func TestKeptItemsReturnWhereTheModelWroteThem(t *testing.T) {
	b := NewReplyBuilder(func(backend.Delta) {}, false)
	b.KeepItem(json.RawMessage("1"), 0)
	if err := b.AddText("", "One. Two."); err != nil {
		t.Fatal(err)
	}
	b.AddCall(backend.Call{Name: "get"})
	b.KeepItem(json.RawMessage("2"), len("One."))
	for _, c := range []struct {
		text privacy.Clean
		want string
	}{
		{privacy.Fixed("One. Two."), `[1,{"t":"One."},{"c":"get"},2,{"t":" Two."}]`},
		// Redaction may shorten the text, or put a character across the offset.
		{privacy.Fixed("A"), `[1,{"t":"A"},{"c":"get"},2]`},
		{privacy.Fixed("Café b"), `[1,{"t":"Café"},{"c":"get"},2,{"t":" b"}]`},
	} {
		m := backend.Message{Text: c.text, Opaque: b.Complete().Opaque, Calls: []backend.PastCall{{Name: privacy.Fixed("get")}}}
		parts := Parts(m,
			func(text, _ string) Object { return Object{"t": text} },
			func(call backend.PastCall) Object { return Object{"c": call.Name.String()} })
		if got := string(JSON(parts)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestAReplyOverTheLimitKeepsItsTextAndNoCalls(t *testing.T) {
	b := NewReplyBuilder(func(backend.Delta) {}, false)
	b.AddCall(backend.Call{Name: "get"})
	if err := errors.Join(b.Count(backend.MaxReply-1), b.AddText("", "a")); err != nil {
		t.Fatal(err)
	}
	err := b.AddText("", "b")
	if reply := b.Partial(); !errors.Is(err, backend.ErrTooLong) || reply.Text != "a" || reply.Calls != nil {
		t.Errorf("reply %+v, error %v", reply, err)
	}
}

func TestArgumentsAreAlwaysAnObject(t *testing.T) {
	if got := string(Arguments(backend.PastCall{Arguments: privacy.Fixed(` {"a":1}`)})); got != `{"a":1}` {
		t.Errorf("an object gives %s", got)
	}
	for _, arguments := range []privacy.Clean{privacy.Fixed(`{"a":`), privacy.Fixed("[1]"), {}} {
		if got := string(Arguments(backend.PastCall{Arguments: arguments})); got != "{}" {
			t.Errorf("%s gives %s", arguments, got)
		}
	}
}
