// Package program is the exec kind: any program that speaks the JSON lines of docs/exec.md.
package program

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"belay/agent/internal/backend"
	"belay/agent/internal/backend/child"
	"belay/agent/internal/backend/child/talk"
	"belay/agent/internal/backend/textcalls"
)

type program struct{ o backend.Options }

// New returns a backend that runs the command once for each reply.
func New(o backend.Options) (backend.Backend, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("the exec kind has no program; set command")
	}
	if err := talk.Check(o); err != nil {
		return nil, err
	}
	if o.ToolCalls == "text" {
		return textcalls.Wrap(program{o}), nil
	}
	return program{o}, nil
}

// Info never says local: belay cannot see where a program sends the chat.
func (p program) Info() backend.Info { return backend.Info{Model: p.o.Model} }

func (p program) Stream(ctx context.Context, request backend.Request, emit func(backend.Delta)) (backend.Reply, error) {
	key, err := p.o.Key(ctx)
	if err != nil {
		return backend.Reply{}, err
	}
	return talk.Program{
		Spec: child.Spec{
			Command: slices.Concat(p.o.Command, p.o.Args), Env: append(os.Environ(), "BELAY_API_KEY="+key),
			Stdin: bytes.NewReader(p.Encode(request)),
		},
		Name: filepath.Base(p.o.Command[0]), Read: read,
		Install: "correct command in the settings", Advice: "look at its output",
	}.Run(ctx, p.o, key, emit)
}

func read(t *talk.Turn, e gjson.Result) error {
	switch e.Get("type").Str {
	case "text":
		t.Say(e.Get("text").Str)
	case "reasoning":
		t.Think(e.Get("text").Str)
	case "call":
		t.Call(backend.Call{ID: e.Get("id").String(), Name: e.Get("name").Str, Arguments: cmp.Or(e.Get("arguments").String(), "{}")})
	case "usage":
		t.Count(e, "input", "output")
	case "error":
		return t.Failed(e.Get("message").String())
	case "done":
		return done(t, e.Get("reason").String())
	}
	return nil
}

func done(t *talk.Turn, reason string) error {
	switch reason {
	case "", "stop":
		t.End()
		return nil
	case "length":
		return backend.ErrCut
	case "refused":
		return backend.ErrRefused
	}
	return t.Failed(fmt.Sprintf("it ended for the unknown reason %q", reason))
}
