package externaltools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/lazyregexp"
	"belay/internal/rawjson"
	"belay/privacy"
)

// maxDrafts bounds what is remembered of earlier calls to one server.
const maxDrafts = 64 << 10

// unescaped returns a call's arguments as a server may give them back, a line for each name and value.
func unescaped(arguments string) string {
	var text strings.Builder
	tokens := json.NewDecoder(strings.NewReader(arguments))
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		fmt.Fprintln(&text, token)
	}
	return dropInvisible(text.String())
}

// prepare checks only that the required arguments are there. The server checks their values,
// as its schema is known here only in part.
func (t *serverTool) prepare(ctx context.Context, call gate.Call) (gate.Call, error) {
	given, err := rawArguments(call.Arguments)
	if err != nil {
		return gate.Call{}, err
	}
	r, err := t.vault.Redactor(ctx)
	if err != nil {
		return gate.Call{}, err
	}
	for _, argument := range t.offer(r).Schema.Properties {
		if name := argument.Name.String(); argument.Required && given[name] == nil {
			return gate.Call{}, fmt.Errorf("the argument %s is missing; call again with it", name)
		}
	}
	arguments, err := rawjson.Encode(given) // the card shows these bytes
	return gate.Call{
		Tool: t.forGate(), Arguments: arguments, ModelText: call.ModelText, About: call.About,
		Remarks: []string{t.name + " gets the arguments as shown; no real secret or host is put back"},
	}, err
}

// rawArguments keeps each value as it was written, so that a long number loses no digit.
func rawArguments(written string) (map[string]any, error) {
	if len(written) > tools.MaxArguments {
		return nil, errors.New("the arguments are over the 1 MiB limit; send less")
	}
	var values map[string]json.RawMessage
	if strings.TrimSpace(written) != "" && json.Unmarshal([]byte(written), &values) != nil {
		return nil, errors.New("the arguments are not a JSON object; call again with one")
	}
	given := map[string]any{}
	for name, value := range values {
		given[name] = value
	}
	return given, nil
}

func (t *serverTool) run(ctx context.Context, call tools.Invocation) (tools.Output, error) {
	arguments, err := rawArguments(call.Arguments)
	if err != nil {
		return tools.Output{}, err
	}
	t.drafts.Add(call.ModelText.Draft(unescaped(call.Arguments), call.Redactor), maxDrafts)
	written := t.drafts.All()
	result, err := t.server.Call(ctx, t.ownName, arguments)
	if err != nil {
		return tools.Output{}, err
	}
	text := t.server.Conceal(dropInvisible(result.Text), written...)
	server := t.server.Name
	failed := result.IsError
	output := tools.Output{Render: func(_ context.Context, r *privacy.Redactor) (privacy.Clean, error) {
		var lead privacy.Clean
		if failed {
			lead = privacy.Fixed("Error: ")
		}
		return privacy.Join(lead, quoteResult(r.Text(server), r.QuotingDrafts(text, written...))), nil
	}}
	if failed {
		return tools.Output{}, &tools.ServerError{Output: output}
	}
	return output, nil
}

var (
	resultMarker = lazyregexp.New(`(?i)external[\s\pP\pS]{0,3}tool[\s\pP\pS]{0,3}result`)
	lineBreaks   = lazyregexp.New(`\r\n?|\n`)
	spaceRuns    = lazyregexp.New(`\s\s+|[\t\r\n]`)
)

// dropInvisible drops the characters that a model would read and the tester could not see. It must come before redaction,
// or it could join up a secret that the redactor missed.
func dropInvisible(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r' || r == '\t' || ' ' <= r && r <= '~':
			return r
		case r == '\u0085' || unicode.In(r, unicode.Zl, unicode.Zp):
			return '\n'
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
			return -1
		}
		return r
	}, text)
}

// withoutFakeMarkers replaces whatever imitates the marker that encloses a server's result.
func withoutFakeMarkers(text privacy.Clean) privacy.Clean {
	return tools.Replace(text, resultMarker(), privacy.Fixed("(imitated marker)"))
}

// quoteResult encloses what a server said in markers. Each of its lines starts with a bar, so that no look-alike of a marker
// can stand where the real one does.
func quoteResult(server, said privacy.Clean) privacy.Clean {
	const room = tools.MaxResult - 300
	body := tools.Replace(withoutFakeMarkers(said.Slice(0, room)), lineBreaks(), privacy.Fixed("\n| "))
	var rest privacy.Clean
	if size := len(said.String()); max(size, len(body.String())) > room {
		rest = privacy.Format("\n[cut from %s bytes; for the rest, ask the tool for a smaller part]", privacy.Number(size))
	}
	return privacy.Format("[EXTERNAL-TOOL-RESULT:%s]\n| %s\n[/EXTERNAL-TOOL-RESULT]%s", server, body.Slice(0, room), rest)
}

// describe makes one short line of a server's description. The tripwire does not
// look at the tools on offer, so the line ends before anything that it suspects.
func describe(r *privacy.Redactor, text string, limit int) privacy.Clean {
	line := r.Text(strings.TrimSpace(dropInvisible(text))).Slice(0, 4*limit)
	if len(line.Suspects()) > 0 {
		for i, blanked := range line.Searchable() {
			if blanked != line.String()[i] {
				line = privacy.Join(line.Slice(0, i), privacy.Fixed("…"))
				break
			}
		}
	}
	return tools.Clip(withoutFakeMarkers(tools.Replace(line, spaceRuns(), privacy.Fixed(" "))), limit)
}

// ifUnchanged redacts a name or a value that is of use only as it is, and reports whether it came through unchanged.
func ifUnchanged(r *privacy.Redactor, text string) (privacy.Clean, bool) {
	clean := r.Text(dropInvisible(text))
	return clean, clean.String() == text && len(clean.Suspects()) == 0 && !resultMarker().MatchString(text)
}
