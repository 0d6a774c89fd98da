package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func under(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

// forbidden says why a package may not depend on another, directly or not.
func forbidden(from, to string) string {
	layers := [][]string{{"belay/cmd"}, {"belay/tui"}, {"belay/agent"}, {"belay/privacy", "belay/burpapi"}, {"belay/mcpclient"}}
	layerOf := func(path string) int {
		return slices.IndexFunc(layers, func(roots []string) bool { return under(path, roots...) })
	}
	switch ours := under(to, "belay"); {
	case layerOf(to) >= 0 && layerOf(to) < layerOf(from):
		return "imports run one way"
	case under(to, "github.com/charmbracelet/bubbletea") && !under(from, "belay/cmd", "belay/tui"):
		return "only cmd and tui know Bubble Tea"
	case ours && under(from, "belay/privacy") && !under(to, "belay/privacy", "belay/internal/rawjson", "belay/internal/httpmsg"):
		return "privacy knows only httpmsg"
	case ours && under(from, "belay/mcpclient") && !under(to, "belay/internal/rawjson"):
		return "mcpclient knows nothing of the rest"
	case under(from, "belay/internal/store") && under(to, "belay/burpapi"):
		return "the store knows nothing of Burp"
	case under(from, "belay/agent/internal/gate") && under(to, "belay/agent/internal/tools"):
		return "the gate knows nothing of the tools"
	case ours && under(from, "belay/internal/httpmsg", "belay/internal/scope", "belay/internal/finding", "belay/internal/rawjson") && !under(to, "belay/internal/httpmsg"):
		return "a leaf may be imported by anyone"
	}
	return ""
}

func TestImportsRunOneWay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "belay/...").Output()
	must(t, err)
	if !strings.Contains(string(out), "\nbelay/tui ") {
		t.Fatalf("go list printed %q", out)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, to := range paths[1:] {
			if why := forbidden(paths[0], to); why != "" {
				t.Errorf("%s depends on %s, but %s", paths[0], to, why)
			}
		}
	}
}
