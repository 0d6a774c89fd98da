package main

import (
	"encoding/json"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestEachSetUpKeepsAwkwardPathsIntact(t *testing.T) {
	t.Parallel()
	const path = "C:\\Bob's \"tools\" $(x) `y`\n\u202e/é"
	want := clientEntry{Command: path, Args: []string{"serve", path}, Env: map[string]string{"BELAY_HOME": path}}
	for client, timeouts := range map[string][2]int64{
		"Claude Code": {3600000, 0}, "claude_desktop": {}, "CODEX": {0, 3600}, " Gemini CLI ": {3600000, 0}, "generic": {},
	} {
		text, _, err := want.formatFor(client, "linux")
		must(t, err)
		var file map[string]map[string]clientEntry
		var got clientEntry
		switch client {
		case "Claude Code":
			out, err := exec.Command(program(t, "sh"), "-c", strings.Replace(text, "claude mcp add-json belay", "printf %s", 1)).Output()
			must(t, err)
			must(t, json.Unmarshal(out, &got))
		case "CODEX":
			must(t, toml.Unmarshal([]byte("[mcp_servers]\n"+text), &file))
			got = file["mcp_servers"]["belay"]
		default:
			must(t, json.Unmarshal([]byte(text), &file))
			got = file["mcpServers"]["belay"]
		}
		want := want
		want.Type, want.Timeout, want.TimeoutSec = got.Type, timeouts[0], timeouts[1]
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v from %s", client, got, text)
		}
	}
}
