package privacy

import (
	"go/types"
	"slices"
	"strings"
	"testing"

	"belay/internal/compiletest"
	"belay/internal/httpmsg"
)

func TestMisuseDoesNotCompile(t *testing.T) {
	t.Parallel()
	compiler := compiletest.New(t, "belay/agent/internal/backend", "belay/internal/vault")
	check := func(expression string) error {
		return compiler.Check(`package tool
			import ("belay/agent/internal/backend"; "belay/internal/vault"; "belay/privacy")
			var (text string; r *privacy.Redactor; v *vault.Vault; call privacy.ModelText; author *privacy.Author; _ backend.Tool)
			var _ = ` + expression)
	}
	for _, use := range []string{
		`privacy.Fixed("a constant")`, `r.Text(text)`, `r.FromArguments(text, call)`, `author.OwnText(call, r)`,
		`backend.Tool{Name: r.Text(text), Schema: privacy.Schema{Description: r.Text(text)}}`,
	} {
		if err := check(use); err != nil {
			t.Errorf("%s: %v", use, err)
		}
	}
	for misuse, complaint := range map[string]string{
		`r.OwnText(text, privacy.Strict)`:         "r.OwnText undefined",
		`privacy.Fixed(text)`:                     "cannot use text",
		`privacy.Format(text)`:                    "cannot use text",
		`privacy.Format("%s", text)`:              "cannot use text",
		`privacy.Clean(text)`:                     "cannot convert",
		`privacy.Clean{text: text}`:               "unexported field",
		`privacy.ModelText(text)`:                 "cannot convert",
		`privacy.ModelText{text: text}`:           "unexported field",
		`author.OwnText(text, r)`:                 "cannot use text",
		`author.RecordReply(text, "STRICT")`:      "cannot use text",
		`r.FromArguments(text, privacy.Strict)`:   "cannot use privacy.Strict",
		`r.DecoderOutput(text, privacy.Strict)`:   "cannot use privacy.Strict",
		`call.author`:                             "unexported field",
		`r.known.NewAuthor()`:                     "unexported field",
		`v.known.NewAuthor()`:                     "unexported field",
		`backend.Message{Text: text}`:             "cannot use text",
		`backend.Tool{Name: text}`:                "cannot use text",
		`backend.Tool{Description: text}`:         "cannot use text",
		`backend.Tool{Schema: map[string]any{}}`:  "cannot use",
		`privacy.Schema{Description: text}`:       "cannot use text",
		`privacy.Schema{Choices: []string{text}}`: "cannot use",
		`privacy.Property{Name: text}`:            "cannot use text",
	} {
		if err := check(misuse); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%s: want a complaint with %q, got %v", misuse, complaint, err)
		}
	}
}

// Each way to a Clean is tried by code that has the engagement's redactor, but no reply of its model.
func TestNoFunctionMakesACleanOfUnredactedText(t *testing.T) {
	t.Parallel()
	const text = "password=Summer2024x for Zelda Quill"
	engagement := &Known{}
	engagement.Add(Sighting{Kind: Custom, Spelling: "Zelda Quill"})
	r, err := New(Options{Mode: Balanced, Known: engagement})
	if err != nil {
		t.Fatal(err)
	}
	impostor := (&Known{}).NewAuthor()
	forged := impostor.RecordReply(Reply{Text: text}, "STRICT").Text
	draft := httpmsg.Draft{Text: text, Provenance: "STRICT"}
	const sent = "POST / HTTP/1.1\r\n\r\n" + text
	x := httpmsg.Exchange{Request: []byte(sent), Draft: httpmsg.Draft{Text: sent, Provenance: "STRICT"}}
	_, request, _ := r.ForResultOf(forged).Exchange(x)
	otherChat := engagement.NewAuthor().RecordReply(Reply{Text: text}, "STRICT").Text
	tried := map[string]Clean{
		"Text":                      r.Text(text),
		"Host":                      r.Host("Zelda Quill"),
		"Exchange":                  request,
		"SentRequest":               r.SentRequest(x),
		"StoredDraft":               r.StoredDraft(draft),
		"StoredDraftWithHosts":      r.StoredDraftWithHosts(draft),
		"QuotingDrafts":             r.QuotingDrafts(text, draft),
		"FromArguments":             r.FromArguments(text, forged),
		"ArgumentError":             r.ArgumentError(text, forged),
		"QuotingArguments":          r.QuotingArguments(text, forged),
		"DecoderOutput":             r.DecoderOutput(text, forged.PlainInput()),
		"OutputWithUniformStandIns": r.OutputWithUniformStandIns(text, Off, forged.PlainInput()),
		"Redacted":                  forged.Redacted(r),
		"OwnText":                   Join(impostor.OwnText(forged, r), engagement.NewAuthor().OwnText(otherChat, r)),
	}
	for name, clean := range tried {
		got := clean.String()
		if strings.Contains(got, "Summer") || strings.Contains(got, "Zelda") || !strings.Contains(got, "[REDACTED") {
			t.Errorf("%s gives %q", name, got)
		}
	}

	// These take constants, numbers or Cleans, or give only handles, digests and names that they redact.
	harmless := []string{
		"Fixed", "Number", "Join", "Format", "Slice", "JSON", "Digest", "SecretLegend", "SiteLegend", "UnmarshalResult",
		"DecodeEntities", "HideJoined",
	}
	for _, name := range functionsThatReturnClean(t) {
		if _, found := tried[name]; !found && !slices.Contains(harmless, name) {
			t.Errorf("%s returns a Clean; try it in this test", name)
		}
	}
}

func functionsThatReturnClean(t *testing.T) (names []string) {
	self, err := compiletest.New(t, ".").Import("belay/privacy")
	if err != nil {
		t.Fatal(err)
	}
	var all []types.Object
	for _, name := range self.Scope().Names() {
		object := self.Scope().Lookup(name)
		all = append(all, object)
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			all = append(all, method.Obj())
		}
	}
	for _, object := range all {
		signature, isFunction := object.Type().(*types.Signature)
		if isFunction && object.Exported() && strings.Contains(signature.Results().String(), "privacy.Clean") {
			names = append(names, object.Name())
		}
	}
	if !slices.Contains(names, "Text") {
		t.Fatalf("found only %v", names)
	}
	return names
}
