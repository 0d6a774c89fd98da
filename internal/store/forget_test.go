package store

import (
	"slices"
	"strings"
	"testing"

	"belay/internal/httpmsg"
	"belay/internal/seeded"
)

func TestForgetTakesAnExchangeOutOfChatsAndNotes(t *testing.T) {
	s, ctx := openMemory(t), t.Context()
	secret := seeded.Token("forgotten")
	gone := must(s.Exchanges.Add(ctx, exchange("/payroll?token="+secret, 0)))
	kept := must(s.Exchanges.Add(ctx, exchange("/catalogue", 1)))
	check(t, s.Exchanges.Annotate(ctx, []int64{kept}, httpmsg.Draft{Text: "try " + secret}))
	chat := s.Chats.New()
	check(t, chat.Append(ctx, []ChatEntry{
		{Data: []byte(`"see the payroll"`)},
		{Data: []byte(`"see #1"`)},
		{Data: []byte(`"see the catalogue"`)},
		{Data: []byte(`"a result"`), Quote: []byte(`"quoted"`), Cites: []int64{gone}},
	}))
	before := must(chat.Revision(ctx))

	must(s.Forget(ctx, []int64{gone}, func(text *ChatText, forgotten ForgottenContent) {
		for i, entry := range text.Entries {
			if forgotten.AppearsIn(string(entry.Data)) {
				text.Entries[i].Data = nil
			}
		}
	}))
	check(t, chat.Append(ctx, []ChatEntry{{Data: []byte(`"a late result"`), Quote: []byte(`"quoted"`), Cites: []int64{gone}}}))

	var left []string
	for _, entry := range must(chat.Entries(ctx)) {
		left = append(left, string(entry.Data)+string(entry.Quote))
	}
	if !slices.Equal(left, []string{`"see the catalogue"`, `"a result"`, `"a late result"`}) || must(chat.Revision(ctx)) == before {
		t.Errorf("the chat has %q, or its revision is the same", left)
	}
	if note := must(s.Exchanges.Get(ctx, kept)).Annotation.Text; strings.Contains(note, secret) || !strings.HasPrefix(note, "try ") {
		t.Errorf("the note is %q", note)
	}
	if !must(s.Exchanges.AnyForgotten(ctx, []int64{kept, gone})) || must(s.Exchanges.AnyForgotten(ctx, []int64{kept})) {
		t.Error("the wrong exchanges count as forgotten")
	}
}
