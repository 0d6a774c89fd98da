package agent

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/config"
	"belay/internal/demo/standin"
	"belay/internal/docstest"
	"belay/internal/samples"
)

func (r *rig) catalogue() []tools.Entry {
	entries, err := r.agent.Tools.entries(r.Context())
	r.must(err)
	slices.SortFunc(entries, func(a, b tools.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

func (h modelRequest) offered() (names []string) {
	for _, tool := range h.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}

var autoTools = strings.Fields(`ai_backends_list base64_decode base64_encode decode_as diff_requests find_reflected
	hash_compute insertion_points jwt_decode params_extract plan random_string redact_preview request_parse response_parse
	scan_task_status scope_check status tool_lookup url_decode url_encode`)

func TestExactlyTheseToolsRunUnasked(t *testing.T) {
	t.Parallel()
	var auto []string
	for _, tool := range newRig(t).catalogue() {
		if tool.Tier == gate.Auto {
			auto = append(auto, tool.Name)
		}
	}
	if !slices.Equal(auto, autoTools) {
		t.Errorf("AUTO is %v", auto)
	}
}

func TestEveryToolOfThePluginIsAtItsTierOrStricter(t *testing.T) {
	t.Parallel()
	contract := samples.Read(t, "contracts/tools.md")
	tiers := map[string]gate.Tier{"AUTO": gate.Auto, "CONFIRM": gate.Confirm, "CONFIRM_EACH": gate.ConfirmEach}
	toolRow := regexp.MustCompile("(?m)^\\|(?: \\d+ \\|)? `(\\w+)`[ †]*\\| ([A-Z_]+) \\| (yes)?")
	rows := toolRow.FindAllStringSubmatch(string(contract), -1)
	if len(rows) != 62 {
		t.Fatalf("read %d tools", len(rows))
	}
	catalogue := newRig(t).catalogue()
	for _, row := range rows {
		i := slices.IndexFunc(catalogue, func(e tools.Entry) bool { return e.Name == row[1] })
		if i < 0 || catalogue[i].Tier < tiers[row[2]] || row[3] != "" && !catalogue[i].Unsafe {
			t.Errorf("%s is missing, or laxer than %v", row[1], row[2:])
		}
	}
}

func TestFewToolsAreAlwaysOfferedAndTheRestCanBeLookedUp(t *testing.T) {
	t.Parallel()
	r := newRigOn(t, standin.Options{Community: true})
	found := r.run("tool_lookup", object{"query": "send to intruder"}).Text
	wantIn(t, found, "intruder_prepare: ")
	wantNotIn(t, r.wire(), "CONFIRM", "AUTO")
	var first struct{ Tools json.RawMessage }
	r.must(json.Unmarshal([]byte(r.requests[0].body), &first))
	// Schemas take about four bytes a token, so this is under 2,000 tokens.
	wantIn(t, strings.Join(r.requests[0].offered(), " "),
		"active_check", "access_test", "finding_add", "ai_findings_recent", "note_add")
	if len(first.Tools) > 7600 || slices.Contains(r.requests[0].offered(), "intruder") ||
		!slices.Contains(r.lastRequest().offered(), "intruder") {
		t.Errorf("%d bytes offered %v, and then %v", len(first.Tools), r.requests[0].offered(), r.lastRequest().offered())
	}

	wantIn(t, r.run("tool_lookup", object{"query": "project_options_set"}).Text, "Cannot run now: disabled")
	all := r.run("tool_lookup", object{}).Text
	wantIn(t, all, " hash_compute")
	wantNotIn(t, all+strings.Join(r.lastRequest().offered(), " "), "project_options_set", "collaborator_generate")
}

func TestASmallContextGetsOnlyTheEssentialToolsUnasked(t *testing.T) {
	t.Parallel()
	r := newRig(t, scripted(func(b *config.Backend) { b.Context = 4096 }))
	r.run("tool_lookup", object{"query": "note_add"})
	before, after := strings.Join(r.requests[0].offered(), " "), strings.Join(r.lastRequest().offered(), " ")
	if before != "tool_lookup proxy_http_history response_body_search exchange_get exchange_replay url_encode" ||
		after != before+" note_add" {
		t.Errorf("the tools were %s, and then %s", before, after)
	}
}

func TestEveryToolTakesWrongArgumentsCalmly(t *testing.T) {
	t.Parallel()
	r := newRigOn(t, standin.Options{Agent: &standin.Agent{}}, optIn)
	for _, tool := range r.catalogue() {
		r.chat = r.agent.Chats.Temporary()
		r.refusedUnasked(tool.Name, object{"noSuchArgument": 1})
	}
}

func TestTheListGivesBothReasonsOfABlockedToolThatBurpLacks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.agent.Tools.SetUnsafe(false)
	listed, err := r.agent.Tools.List(t.Context())
	r.must(err)
	reasons := map[string]string{}
	for _, tool := range listed {
		reasons[tool.Name] = tool.Reason
	}
	wantIn(t, reasons["comparer_send"], "unsafe_blocked", "attach burp-ai-agent")
	wantNotIn(t, reasons["repeater_tab"], "Also")
}

func TestTableOfToolsIsCurrent(t *testing.T) {
	t.Parallel()
	official, agent := newRigOn(t, standin.Options{}, optIn).catalogue(), agentRig(t, standin.Agent{}).catalogue()
	table := docstest.Table{{"Tool", "Arguments", "Tier", "Needs", "Works on", "What the model is told"}}
	for i, tool := range official {
		source, name := string(tool.WorksOn), "`"+tool.Name+"`"
		switch onOfficial, onAgent := tool.Unavailable == nil, agent[i].Unavailable == nil; {
		case tool.Name == "ai_audit_query":
			source = "the audit log"
		case tool.WorksOn == tools.OnBurp && onOfficial != onAgent:
			source = "belay's extension, burp-ai-agent"
			if onOfficial {
				source = "belay's extension, PortSwigger's"
			}
		}
		if tool.AlwaysOffered {
			name = "**" + name + "**"
		}
		var needs []string
		if tool.Unsafe {
			needs = append(needs, "unsafe")
		}
		if tool.OptIn {
			needs = append(needs, "enabling")
		}
		table.Add(name, cmp.Or(strings.Join(tool.Arguments, ", "), "none"), tool.Tier.String(), strings.Join(needs, ", "), source,
			docstest.Plain(tool.Description))
	}
	docstest.Section(t, "tools.md", "Tools", table.String())
}
