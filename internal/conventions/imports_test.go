package conventions_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A rule is one line of the picture in docs/architecture.md. Each path stands for a folder and all below it,
// or with a final dot for that package alone.
type rule struct {
	why      string
	from     []string // the packages that it binds; nil for all
	except   []string // those among them that it does not bind
	to       []string // what they must not import
	allowed  []string // what they may import after all
	indirect bool     // it forbids importing through other packages too
}

func rules() []rule {
	paths := strings.Fields
	const (
		leaves = "internal/httpmsg internal/scope internal/finding internal/match internal/rawjson internal/wait " +
			"internal/needle internal/userfile internal/listener internal/lockfile internal/record internal/openapi " +
			"internal/lazyregexp"
		ours  = "cmd tui agent internal privacy burpapi mcpclient config"
		tools = "agent/internal/tools"
	)
	return []rule{
		{why: "imports run one way", from: paths("tui"), to: paths("cmd")},
		{why: "imports run one way", from: paths("agent"), to: paths("cmd tui")},
		{why: "imports run one way", from: paths("internal config"), to: paths("cmd tui agent")},
		{why: "the binary holds nothing that is only for tests", from: paths("cmd"),
			to: paths("eval internal/lab internal/madeup internal/samples"), indirect: true},
		{why: "the redactor knows only the leaves", from: paths("privacy"), to: paths(ours), allowed: paths("privacy " + leaves)},
		{why: "burpapi knows only mcpclient and the leaves", from: paths("burpapi"), to: paths(ours),
			allowed: paths("burpapi mcpclient " + leaves)},
		{why: "mcpclient knows nothing of Burp", from: paths("mcpclient"), to: paths(ours),
			allowed: paths("internal/rawjson internal/wait")},
		{why: "a leaf knows only other leaves", from: paths(leaves), to: paths(ours), allowed: paths(leaves)},

		{why: "only connect names an extension", except: paths("burpapi/connect"), to: paths("burpapi"),
			allowed: paths("burpapi. burpapi/connect burpapi/proxy burpapi/direct burpapi/internal")},
		{why: "only the engagement connects to Burp", to: paths("burpapi/connect burpapi/proxy burpapi/direct"),
			except: paths("internal/engagement internal/ingest cmd")},
		{why: "the store knows nothing of Burp", from: paths("internal/store"), to: paths("burpapi"), indirect: true},
		{why: "a backend knows neither the store nor Burp", from: paths("agent/internal/backend"),
			to: paths("internal/store burpapi"), indirect: true},

		{why: "only package model makes a backend", to: paths("agent/internal/backend/kinds agent/internal/rules"),
			except: paths("agent/internal/model agent.")},
		{why: "the gate knows nothing of tools", from: paths("agent/internal/gate agent/internal/send"),
			to: paths(tools), indirect: true},
		{why: "a tool reaches Burp only through send", from: paths(tools), except: paths(tools + "/tooltest"),
			to: paths("internal/engagement burpapi"), allowed: paths("burpapi.")},
		{why: "only the agent wires the senders", to: paths("agent/internal/send"),
			except: paths("agent. agent/internal/toolset " + tools)},

		{why: "only the screen knows Bubble Tea", except: paths("cmd tui"), to: paths("github.com/charmbracelet/bubbletea")},
		{why: "the screen does not talk to Burp", from: paths("tui"), to: paths("burpapi mcpclient")},
		{why: "a component gets only what it needs", from: paths("tui/internal"), to: paths("tui. internal/engagement")},
	}
}

func under(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return path+"." == root || path == root || strings.HasPrefix(path, root+"/")
	})
}

// forbidden says why a package must not import another, or returns "".
func forbidden(from, to string, direct bool) string {
	for _, r := range rules() {
		binds := (r.from == nil || under(from, r.from)) && !under(from, r.except)
		if binds && (direct || r.indirect) && under(to, r.to) && !under(to, r.allowed) {
			return r.why
		}
	}
	return ""
}

func TestImportsFollowTheArchitecture(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, "belay/...").Output()
	must(t, err)
	for line := range strings.Lines(string(out)) {
		columns := strings.Split(line, "|")
		from, direct := strings.TrimPrefix(columns[0], "belay/"), strings.Fields(columns[1])
		for _, dependency := range strings.Fields(columns[2]) {
			to, ours := strings.CutPrefix(dependency, "belay/")
			if !ours && !strings.Contains(to, ".") {
				continue // the standard library has an internal folder too
			}
			if why := forbidden(from, to, slices.Contains(direct, dependency)); why != "" {
				t.Errorf("%s depends on %s, but %s", from, to, why)
			}
		}
	}
	for _, r := range rules() {
		for _, path := range slices.Concat(r.from, r.except, r.to, r.allowed) {
			if _, err := os.Stat("../../" + strings.TrimSuffix(path, ".")); err != nil && !strings.HasPrefix(path, "github.com/") {
				t.Errorf("the rule %q names %s, which is no folder", r.why, path)
			}
		}
	}
}

func TestTheRulesCatchAWrongImport(t *testing.T) {
	for from, to := range map[string]string{
		"internal/store":                "burpapi",
		"internal/report":               "agent/events",
		"internal/ingest":               "burpapi/newextension",
		"agent/internal/backend/ollama": "internal/store/filter",
		"agent/internal/tools/text":     "internal/engagement",
		"agent/internal/tools/history":  "burpapi/proxy",
		"agent/internal/gateway":        "agent/internal/send",
		"privacy/internal/detect":       "config",
		"tui/internal/chat":             "tui",
	} {
		if forbidden(from, to, true) == "" {
			t.Errorf("%s may import %s", from, to)
		}
	}
}
