//go:build e2e && unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// installed returns a path that .ci/install has filled.
func installed(t *testing.T, path string) string {
	cache, _ := os.UserCacheDir()
	path = filepath.Join(cache, "belay", path)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("%v; run .ci/install e2e", err)
	}
	return path
}

func node(t *testing.T, env []string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), installed(t, "node/bin/node"), args...)
	command.Dir = t.TempDir()
	command.Env = append([]string{"PATH=" + os.Getenv("PATH")}, env...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, out, &stderr)
	}
	return out
}

// sdkClient puts the script where Node finds the SDK.
func sdkClient(t *testing.T) string {
	dir := t.TempDir()
	text, err := os.ReadFile("testdata/client.mts")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "client.mts"), text, 0o600))
	must(t, os.Symlink(installed(t, "mcp/node_modules"), filepath.Join(dir, "node_modules")))
	return filepath.Join(dir, "client.mts")
}

func TestTheOfficialSDKOverEachTransport(t *testing.T) {
	for _, way := range []string{"stdio", "local/mcp", "local/sse", "external/mcp", "external/sse"} {
		t.Run(way, func(t *testing.T) {
			d := startShop(t)
			mode, route, _ := strings.Cut(way, "/")
			home := writeSettings(t, fmt.Sprintf("[burp]\nurl = %q\n[serve]\nelicitation = true\nexternal = %t\n",
				d.Burp.URL(), mode == "external"))
			belay(t, home, "sync")
			type object = map[string]any
			plan := object{"calls": []object{
				{"name": "exchange_get", "arguments": object{"id": 14}},
				{"name": "http1_request", "arguments": searchArguments(d, "no"), "answer": "decline"},
				{"name": "http1_request", "arguments": searchArguments(d, "yes"), "answer": "accept"},
				{"name": "exchange_get", "arguments": object{"id": 9999}},
			}}
			var env []string
			if mode == "stdio" {
				var setUp map[string]object
				must(t, json.Unmarshal(belay(t, home, "serve", "--unsafe", "--print-config", "generic"), &setUp))
				plan["launch"] = setUp["mcpServers"]["belay"]
			} else {
				s := startServer(t, home, "--unsafe", "--listen", "0")
				plan["url"] = s.url() + "/" + route
				if mode == "external" {
					env = []string{"NODE_EXTRA_CA_CERTS=" + s.await(s.stderr, "must trust (.+)")[1]}
					plan["token"] = strings.TrimSpace(string(belay(t, home, "serve", "--print-token")))
				}
			}
			text, err := json.Marshal(plan)
			must(t, err)
			checkWhatTheSDKSaw(t, node(t, env, sdkClient(t), string(text)))
			wantOnlySearch(t, d, "yes")
		})
	}
}

func checkWhatTheSDKSaw(t *testing.T, out []byte) {
	type outcome struct {
		Text, Asked string
		IsError     bool
	}
	var saw struct {
		Tools    []string
		Outcomes []outcome
	}
	must(t, json.Unmarshal(out, &saw))
	if !slices.Contains(saw.Tools, "http1_request") || !slices.Contains(saw.Tools, "proxy_http_history") {
		t.Errorf("the tools are %v", saw.Tools)
	}
	for i, want := range []outcome{
		{Text: `Cookie: sid=\[STRIPPED:`, Asked: "^$"},
		{Text: "not authorised", Asked: `GET /search\?q=no `},
		{Text: "200", Asked: `GET /search\?q=yes `},
		{Text: "9999", Asked: "^$", IsError: true},
	} {
		got := saw.Outcomes[i]
		if got.IsError != want.IsError || !regexp.MustCompile(want.Text).MatchString(got.Text) ||
			!regexp.MustCompile(want.Asked).MatchString(got.Asked) {
			t.Errorf("call %d gave %+v, want %+v", i, got, want)
		}
	}
}

// The suite's other scenarios need resources, prompts, completion, resumable streams, or tools of its own such as
// test_image_content.
func TestConformance(t *testing.T) {
	suite := installed(t, "mcp/node_modules/@modelcontextprotocol/conformance/dist/index.js")
	url := startServer(t, t.TempDir(), "--demo", "--listen", "0").url() + "/mcp"
	for _, scenario := range []string{
		"server-initialize", "ping", "logging-set-level", "tools-list",
		"server-sse-multiple-streams", "dns-rebinding-protection",
	} {
		t.Run(scenario, func(t *testing.T) {
			out := node(t, nil, suite, "server", "--url", url, "--scenario", scenario)
			if !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`).Match(out) {
				t.Errorf("%s", out)
			}
		})
	}
}
