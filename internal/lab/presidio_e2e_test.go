//go:build e2e && unix

package lab_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A presidio is one Python process that runs Microsoft Presidio's analyzer.
type presidio struct {
	texts   *json.Encoder
	answers *json.Decoder
	found   map[string][]span // by text
	cost    cost              // of the texts in found
}

func startPresidio(t testing.TB) *presidio {
	cache, err := os.UserCacheDir()
	must(t, err)
	path, err := exec.LookPath(filepath.Join(cache, "belay", "presidio", "bin", "python"))
	if err != nil {
		t.Skip("Presidio is not installed; bash .ci/install presidio installs it")
	}
	python := exec.Command(path, "-I", "testdata/presidio_spans.py")
	python.Env = []string{"OMP_NUM_THREADS=1"} // further threads would add CPU time by waiting for work
	python.Stderr = os.Stderr
	input, err := python.StdinPipe()
	must(t, err)
	output, err := python.StdoutPipe()
	must(t, err)
	must(t, python.Start())
	t.Cleanup(func() {
		must(t, input.Close())
		must(t, python.Wait())
	})
	return &presidio{texts: json.NewEncoder(input), answers: json.NewDecoder(output), found: map[string][]span{}}
}

// spans returns what Presidio finds in a text. It is asked only once about each.
func (p *presidio) spans(t testing.TB, text string) []span {
	if spans, ok := p.found[text]; ok {
		return spans
	}
	var answer struct {
		Spans       []span
		Nanoseconds time.Duration
	}
	must(t, p.texts.Encode(text))
	must(t, p.answers.Decode(&answer))
	offsets := runeOffsets(text)
	for i, s := range answer.Spans {
		answer.Spans[i].Start, answer.Spans[i].End = offsets[s.Start], offsets[s.End]
	}
	p.found[text] = answer.Spans
	p.cost.add(len(text), answer.Nanoseconds)
	return answer.Spans
}

// runeOffsets returns the offset of each character of a text, and then of its end.
func runeOffsets(text string) (offsets []int) {
	for offset := range text {
		offsets = append(offsets, offset)
	}
	return append(offsets, len(text))
}
