//go:build e2e

package lab_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"belay/internal/lab"
)

// A scriptParser is one node process that parses JavaScript for parallel tests.
type scriptParser struct {
	mu      sync.Mutex
	sources *json.Encoder
	answers *json.Decoder
}

func startScriptParser(t *testing.T) *scriptParser {
	node := exec.Command(lab.Program(t, "node"), "--experimental-vm-modules", "--no-warnings", "testdata/parse.mjs")
	node.Stderr = os.Stderr
	input, err := node.StdinPipe()
	must(t, err)
	output, err := node.StdoutPipe()
	must(t, err)
	must(t, node.Start())
	t.Cleanup(func() {
		must(t, input.Close())
		must(t, node.Wait())
	})
	return &scriptParser{sources: json.NewEncoder(input), answers: json.NewDecoder(output)}
}

// problem returns why a source does not parse, or "".
func (p *scriptParser) problem(t *testing.T, source string) (problem string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	must(t, p.sources.Encode(source))
	must(t, p.answers.Decode(&problem))
	return problem
}

func TestTheScriptParserFindsSyntaxErrorsAndRunsNothing(t *testing.T) {
	parser := startScriptParser(t)
	for source, parses := range map[string]bool{
		"throw new Error('ran')":           true,
		"import a from './a.js'; throw a":  true,
		`{"a": 1, "b": 2}`:                 true,
		"function unused() { a = [b c]; }": false,
		"let a = 'open":                    false,
	} {
		if problem := parser.problem(t, source); strings.HasPrefix(problem, "SyntaxError") == parses {
			t.Errorf("%s: got the problem %q, want parses = %v", source, problem, parses)
		}
	}
}
