package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/backendtest"
	"belay/config"
	"belay/internal/rawjson"
	"belay/internal/samples"
	"belay/privacy"
)

// eventForms holds the events that one CLI writes. A %s takes a JSON string.
type eventForms struct {
	text, end, cut, fails, retry string
	whole                        bool // it has no deltas
	tools                        []string
	keyVariable, login           string
}

func formsByCLI() map[string]eventForms {
	return map[string]eventForms{
		"claude": {
			text: `{"type":"stream_event","event":{"delta":{"text":%s}}}`, end: `{"type":"result"}`,
			cut:   `{"type":"stream_event","event":{"delta":{"stop_reason":"max_tokens"}}}`,
			fails: `{"type":"result","is_error":true,"result":%s}`,
			retry: `{"type":"system","subtype":"api_retry"}`, keyVariable: "ANTHROPIC_API_KEY",
			tools: []string{
				`{"type":"system","subtype":"init","tools":["Bash"]}`, `{"type":"system","subtype":"init","mcp_servers":[{"name":"s"}]}`,
				`{"type":"stream_event","event":{"content_block":{"type":"server_tool_use"}}}`,
				`{"type":"assistant","message":{"content":[{"type":"text"},{"type":"tool_use"}]}}`,
			},
		},
		"gemini": {
			text: `{"type":"message","role":"assistant","content":%s}`, end: `{"type":"result","status":"success"}`,
			cut:   `{"type":"result","status":"success","stats":{"input_tokens":10,"total_tokens":65545}}`,
			fails: `{"type":"result","status":"error","error":{"message":%s}}`,
			tools: []string{`{"type":"tool_use"}`}, keyVariable: "GEMINI_API_KEY", login: ".gemini/oauth_creds.json",
		},
		"codex": {
			text: `{"type":"item.completed","item":{"type":"agent_message","text":%s}}`, whole: true, end: `{"type":"turn.completed"}`,
			cut:   `{"type":"turn.failed","error":{"message":"reason: max_output_tokens"}}`,
			fails: `{"type":"turn.failed","error":{"message":%s}}`,
			tools: []string{
				`{"type":"item.started","item":{"type":"command_execution"}}`,
				"ERROR codex_core::tools::router: unsupported call",
			},
			keyVariable: "CODEX_API_KEY", login: ".codex/auth.json",
		},
		"opencode": {
			text: `{"type":"text","part":{"text":%s}}`, whole: true, end: `{"type":"step_finish","part":{"reason":"stop"}}`,
			cut: `{"type":"step_finish","part":{"reason":"length"}}`, fails: `{"type":"error","error":{"data":{"message":%s}}}`,
			tools: []string{`{"type":"tool_use"}`}, keyVariable: "BELAY_API_KEY", login: ".local/share/opencode/auth.json",
		},
		"copilot": {
			text: `{"type":"assistant.message_delta","data":{"deltaContent":%s}}`, end: `{"type":"result","exitCode":0}`,
			cut: `{"type":"model.call_start"}`, fails: `{"type":"session.error","data":{"message":%s}}`,
			retry: `{"type":"assistant.turn_retry"}`,
			tools: []string{
				`{"type":"tool.execution_start"}`,
				`{"type":"assistant.message","data":{"toolRequests":[{"name":"bash"}]}}`,
			},
			keyVariable: "COPILOT_GITHUB_TOKEN",
		},
	}
}

func (v eventForms) textEvent(text string) string {
	return fmt.Sprintf(v.text, rawjson.Quote(text)) + "\n"
}

func (v eventForms) scriptOf(play backendtest.Play) (s script) {
	chunks := slices.Clone(play.Text)
	for _, call := range play.Calls {
		chunks = append(chunks, "\n<tool_", fmt.Sprintf(`call>{"name":%q,"arguments":%s}</tool_call>`, call.Name, call.Arguments))
	}
	if v.whole {
		chunks = []string{strings.Join(chunks, "")}
	}
	for _, chunk := range chunks {
		s.Stdout += v.textEvent(chunk)
	}
	s.Stdout += play.Last(v.end, v.cut+"\n"+v.end)
	if play.Ending == backendtest.Fails {
		s.Stdout += fmt.Sprintf(v.fails, rawjson.Quote(backendtest.FailureMessage))
	}
	s.Hangs = play.Ending == backendtest.Hangs
	return s
}

// forEachCLI runs a test for every CLI, with an environment and a home of its own.
func forEachCLI(t *testing.T, test func(t *testing.T, name string, v eventForms)) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		t.Setenv(name, "")
	}
	for name, v := range formsByCLI() {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			t.Setenv("USERPROFILE", home)
			test(t, name, v)
		})
	}
}

func fakeCLI(t *testing.T, name, key string, scripts ...script) (backend.Backend, func() programInput) {
	var all []script
	for _, s := range scripts {
		if name == "codex" {
			all = append(all, script{Stdout: `{"models":[{"slug":"m","tool_mode":"code"}]}`})
		}
		all = append(all, s)
	}
	command, seen := fakeProgram(t, all...)
	o := backendtest.Options(config.Backend{Model: "p/m", Command: command, Args: []string{"--extra"}})
	return kind(t, name, withKey(o, key)), seen
}

func TestCodingCLIsKeepTheContract(t *testing.T) {
	forEachCLI(t, func(t *testing.T, name string, v eventForms) {
		backendtest.Run(t, func(t *testing.T, plays ...backendtest.Play) (backend.Backend, func() string) {
			var scripts []script
			for _, play := range plays {
				scripts = append(scripts, v.scriptOf(play))
			}
			b, seen := fakeCLI(t, name, "", scripts...)
			return b, func() string { s := seen(); return s.Files["/system.md"] + s.Stdin }
		})
	})
}

func TestCaptures(t *testing.T) {
	forEachCLI(t, func(t *testing.T, name string, _ eventForms) {
		read := func(ending string) string { return string(samples.Read(t, "contracts/cli-output/"+name+ending)) }
		b, _ := fakeCLI(t, name, "", script{Stdout: read("-ok.jsonl")}, script{Stdout: read("-error.jsonl"), Exit: 1})
		usage := backend.Usage{Input: 12, Output: 5}
		if name == "copilot" {
			usage = backend.Usage{}
		}
		reply, streamed, err := backendtest.Ask(t.Context(), b)
		if err != nil || reply.Text != "Hello from the mock." || streamed != reply.Text || reply.Usage != usage {
			t.Errorf("reply %+v, streamed %q, error %v", reply, streamed, err)
		}
		words := "401"
		if name == "claude" {
			words = "Not logged in"
		}
		if reply, _, err := backendtest.Ask(t.Context(), b); err == nil || !strings.Contains(err.Error(), words) || reply.Text != "" {
			t.Errorf("reply %+v, error %v", reply, err)
		}
	})
}

func TestAToolOfItsOwnStopsTheTurn(t *testing.T) {
	forEachCLI(t, func(t *testing.T, name string, v eventForms) {
		for _, event := range v.tools {
			for _, hangs := range []bool{true, false} {
				b, _ := fakeCLI(t, name, "", script{Stdout: event + "\n" + v.textEvent("Done.") + v.end + "\n", Hangs: hangs})
				if _, _, err := backendtest.Ask(t.Context(), b); !errors.Is(err, errOwnTool) {
					t.Errorf("%s gives %v", event, err)
				}
			}
		}
	})
}

func TestARetryWithdrawsTheText(t *testing.T) {
	forEachCLI(t, func(t *testing.T, name string, v eventForms) {
		if v.retry == "" {
			return
		}
		b, _ := fakeCLI(t, name, "",
			script{Stdout: v.textEvent(`old<tool_call>{"name":"a"}</tool_call>`) + v.retry + "\n" + v.textEvent("new") + v.end})
		reply, streamed, err := backendtest.Ask(t.Context(), b)
		if err != nil || reply.Text != "new" || streamed != "new" || len(reply.Calls) > 0 {
			t.Errorf("reply %+v, streamed %q, error %v", reply, streamed, err)
		}
	})
}

func TestAnAbortIsNoSuccess(t *testing.T) {
	forEachCLI(t, func(t *testing.T, name string, v eventForms) {
		abort, has := map[string]string{
			"copilot":  `{"type":"abort"}`,
			"opencode": `{"type":"step_finish","part":{"reason":"unknown"}}`,
		}[name]
		b, _ := fakeCLI(t, name, "", script{Stdout: v.textEvent("a") + abort + "\n" + v.end})
		if _, _, err := backendtest.Ask(t.Context(), b); errors.Is(err, backend.ErrStopped) != has {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestARunIsPrivate(t *testing.T) {
	forEachCLI(t, func(t *testing.T, name string, v eventForms) {
		t.Setenv("UNRELATED", "unrelated")
		t.Setenv("https_proxy", "http://proxy.example")
		b, seen := fakeCLI(t, name, "given", script{Stdout: v.textEvent("a"), Exit: 3})
		_, _, _ = backendtest.Ask(t.Context(), b)
		s := seen()
		given := fmt.Sprint(s.Args, s.Env)
		if strings.Contains(given, "question") || strings.Contains(given, "Be brief") || strings.Contains(given, "unrelated") {
			t.Errorf("it was given %s", given)
		}
		if !slices.Contains(s.Env, v.keyVariable+"=given") || !slices.Contains(s.Env, "https_proxy=http://proxy.example") ||
			!slices.Equal(s.Args[len(s.Args)-2:], []string{"--model=p/m", "--extra"}) {
			t.Errorf("it was given %q and %q", s.Args, s.Env)
		}
		if _, err := os.Stat(filepath.Dir(s.Dir)); !errors.Is(err, os.ErrNotExist) || s.Files["/system.md"] == "" {
			t.Errorf("the folder above %s is left, or was not the private one: %v", s.Dir, err)
		}
	})
}

func TestALoginIsLinkedUnlessAKeyIsSet(t *testing.T) {
	forEachCLI(t, func(t *testing.T, name string, v eventForms) {
		if v.login == "" {
			return
		}
		login := filepath.Join(os.Getenv("HOME"), v.login)
		write(t, login, "the stored login")
		for key, linked := range map[string]bool{"": true, "given": false} {
			b, seen := fakeCLI(t, name, key, script{Stdout: v.end})
			_, _, err := backendtest.Ask(t.Context(), b)
			_, gone := os.Stat(login)
			if err != nil || gone != nil || strings.Contains(fmt.Sprint(seen().Files), "the stored login") != linked {
				t.Errorf("with the key %q it saw %v; errors: %v, %v", key, seen().Files, err, gone)
			}
		}
	})
}

func TestAMissingCLISaysHowToInstallIt(t *testing.T) {
	forEachCLI(t, func(t *testing.T, name string, _ eventForms) {
		t.Setenv("PATH", t.TempDir())
		_, _, err := backendtest.Ask(t.Context(), kind(t, name, backendtest.Options(config.Backend{Model: "p/m"})))
		if err == nil || !strings.Contains(err.Error(), "npm install -g") {
			t.Errorf("the error is %v", err)
		}
		if _, err := kinds()[name](backendtest.Options(config.Backend{ViaProxy: true})); err == nil {
			t.Error("via_proxy was accepted, and would be ignored")
		}
		if Caveat(name+"-cli") == "" || Caveat(name) != "" {
			t.Error("the caveat is not under the kind's name")
		}
	})
}

func TestOpenCodeNeverChoosesAModel(t *testing.T) {
	command, seen := fakeProgram(t, script{})
	_, _, err := backendtest.Ask(t.Context(), kind(t, "opencode", backendtest.Options(config.Backend{Command: command})))
	if err == nil || !strings.Contains(err.Error(), "set model") || seen().Stdin != "" {
		t.Errorf("the error is %v, and it heard %q", err, seen().Stdin)
	}
}

func TestGeminiIsGivenNoPath(t *testing.T) {
	text := privacy.Fixed(`{"to":"a@b.example"} @.env @/etc/hosts @x/../y @"a b" a@b@.git @x:.env`)
	request := backend.Request{Messages: []backend.Message{{Role: backend.User, Text: text}}}
	sent := kind(t, "gemini", backendtest.Options(config.Backend{})).Encode(request)
	want := `{"to":"a@b.example"} \@.env \@/etc/hosts \@x/../y \@"a b" a\@b\@.git \@x:.env`
	if !strings.Contains(string(sent), want) {
		t.Errorf("it is sent %s", sent)
	}
}
