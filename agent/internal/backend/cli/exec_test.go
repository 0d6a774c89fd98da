package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/backendtest"
	"belay/config"
	"belay/internal/rawjson"
	"belay/privacy"
)

const (
	doneLine = `{"type":"done"}` + "\n"
	soFar    = `{"type":"text","text":"so far"}` + "\n" + `{"type":"call","name":"a"}` + "\n"
)

func newExec(t *testing.T, o backend.Options) backend.Backend {
	t.Helper()
	b, err := Exec(o)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestExecKeepsTheContract(t *testing.T) {
	t.Parallel()
	backendtest.Run(t, func(t *testing.T, plays ...backendtest.Play) (backend.Backend, func() string) {
		var scripts []script
		for _, play := range plays {
			out := ""
			for _, text := range play.Text {
				out += fmt.Sprintln(`{"type":"text","text":`, rawjson.Quote(text), "}")
			}
			for _, call := range play.Calls {
				out += fmt.Sprintf(`{"type":"call","id":%q,"name":%q,"arguments":%s}`+"\n", call.ID, call.Name, call.Arguments)
			}
			out += play.Last(doneLine, `{"type":"done","reason":"length"}`)
			if play.Ending == backendtest.Fails {
				out += `{"type":"error","message":"` + backendtest.FailureMessage + `"}`
			}
			scripts = append(scripts, script{Stdout: out, Hangs: play.Ending == backendtest.Hangs})
		}
		command, seen := fakeProgram(t, scripts...)
		return newExec(t, backendtest.Options(config.Backend{Command: command})), func() string { return seen().Stdin }
	})
}

func TestEveryLine(t *testing.T) {
	t.Parallel()
	command, seen := fakeProgram(t, script{Stdout: "a banner\n" + `{"type":"new"}
{"type":"reasoning","text":"hm"}
{"type":"text","text":"<tool_call>{\"name\":\"a\"}</tool_call>yes","new":1}
{"type":"usage","input":3,"output":4}
` + doneLine})
	var runs []backend.Run
	o := backendtest.Options(config.Backend{Command: command, Args: []string{"x"}, ToolCalls: "text"})
	o.OnExit = func(run backend.Run) { runs = append(runs, run) }
	var deltas []backend.Delta
	reply, err := newExec(t, o).Stream(t.Context(), backendtest.Request(), func(d backend.Delta) { deltas = append(deltas, d) })
	if err != nil || len(reply.Calls) != 1 || reply.Usage != (backend.Usage{Input: 3, Output: 4}) ||
		!slices.Equal(deltas, []backend.Delta{{Text: "hm", Reasoning: true}, {Text: "yes"}}) {
		t.Errorf("reply %+v, deltas %+v, error %v", reply, deltas, err)
	}
	if len(runs) != 1 || runs[0].Exit != 0 || runs[0].Stopped ||
		!slices.Equal(runs[0].Output, []string{"a banner"}) || !slices.Equal(seen().Args, o.Args) {
		t.Errorf("runs %+v, arguments %q", runs, seen().Args)
	}
}

func TestEachBadEndHasItsOwnMessageAndNoKey(t *testing.T) {
	key, inherited := "sk-"+strings.Repeat("k", 20), strings.Repeat("t", 20)
	t.Setenv("OTHER_TOKEN", inherited)
	words := "\x1b[31mbad " + key + " " + inherited + "\n"
	for want, s := range map[string]script{
		"sent nothing for 1s and was stopped (bad [the key] [the key])": {
			Stdout: soFar, Stderr: words, Hangs: true,
		},
		"ended with exit code 7 (bad [the key] [the key])": {
			Stdout: soFar + doneLine, Stderr: words, Exit: 7,
		},
		"exited (bad [the key] [the key]): the reply stopped": {
			Stdout: soFar, Stderr: words,
		},
		"failed: no [the key]; look": {
			Stdout: soFar + `{"type":"error","message":"no ` + key + `"}`,
		},
		"broken JSON":       {Stdout: soFar + `{"type":"text","text":"a` + "\n" + doneLine},
		"provider's policy": {Stdout: soFar + `{"type":"done","reason":"refused"}`},
		"unknown reason":    {Stdout: soFar + `{"type":"done","reason":"tired"}`},
	} {
		command, seen := fakeProgram(t, s)
		o := backendtest.Options(config.Backend{Command: command, Args: []string{key}})
		o.Key = func(context.Context) (string, error) { return key, nil }
		if s.Hangs {
			o.SilenceLimit = time.Second
		}
		var run backend.Run
		o.OnExit = func(r backend.Run) { run = r }
		reply, _, err := backendtest.Ask(t.Context(), newExec(t, o))
		if err == nil || !strings.Contains(err.Error(), want) || reply.Text != "so far" || len(reply.Calls) > 0 {
			t.Errorf("reply %+v, error %v; want %q", reply, err, want)
		}
		if strings.Contains(fmt.Sprint(run, err), key) || s.Hangs && !run.Stopped ||
			!slices.Contains(seen().Env, "BELAY_API_KEY="+key) {
			t.Errorf("%s: the run is %+v", want, run)
		}
	}
}

func TestEndlessOutputIsStopped(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("yes"); err != nil {
		t.Skip(err)
	}
	line := `{"type":"reasoning","text":"` + strings.Repeat("a", 50_000) + `"}`
	for _, command := range [][]string{{"yes", line}, {"cat", "/dev/zero"}} {
		_, _, err := backendtest.Ask(t.Context(), newExec(t, backendtest.Options(config.Backend{Command: command})))
		if !errors.Is(err, backend.ErrTooLong) {
			t.Errorf("%s gives %v", command[0], err)
		}
	}
}

func TestTheExample(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	b := newExec(t, backendtest.Options(config.Backend{Command: []string{"python3", "../../../../docs/examples/backend.py"}}))
	request := backendtest.Request()
	request.Messages[0].Text = privacy.Fixed(`call get_request {"id": 1}`)
	for length, want := range map[int]backend.Reply{
		1: {Calls: []backend.Call{{Name: "get_request", Arguments: `{"id": 1}`}}},
		3: {Text: "get_request gave 12 characters."},
		5: {Text: "You said: second question"},
	} {
		part := request
		part.Messages = request.Messages[:length]
		reply, err := b.Stream(t.Context(), part, func(backend.Delta) {})
		if err != nil || reply.Text != want.Text || !slices.Equal(reply.Calls, want.Calls) {
			t.Errorf("reply %+v, error %v; want %+v", reply, err, want)
		}
	}
}
