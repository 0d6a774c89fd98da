package active

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"belay/agent/internal/checks/input"
	"belay/agent/internal/request"
	"belay/internal/finding"
)

// A ref is the index of a probe in its plan.
type ref int

// baseline is the first probe of every plan.
const baseline ref = 0

// A trial is one question that a check asks: of one input, or of the whole request.
type trial struct {
	check string
	input string // its ID; empty for the whole request
	key   string // of the finding that a yes makes, and so of a lead that a no closes
	refs  []ref  // the probes that it needs
	judge func(verdict)
}

// A builder adds the checks' trials and probes to a plan.
type builder struct {
	*Plan
	choice  Choice
	inputs  []input.Input
	changes bool // the request may change state

	check  string         // that is being planned
	trial  *trial         // likewise
	shared map[string]ref // the current input's opening probes, by their text
}

func newBuilder(s Subject, choice Choice, inputs []input.Input) *builder {
	return &builder{
		Plan:   &Plan{Subject: s, Probes: []Probe{{Label: "nothing changed"}}, baselines: []ref{baseline}},
		choice: choice, inputs: inputs, changes: ChangesState(s.Request), shared: map[string]ref{},
	}
}

// begin starts a trial of the current check. The probes that are added next are its own. The caller sets its judge.
func (b *builder) begin(key string) *trial {
	b.trial = &trial{check: b.check, key: key, refs: []ref{baseline}}
	b.trials = append(b.trials, b.trial)
	return b.trial
}

// beginOn starts a trial of an input, whose finding is of a kind.
func (b *builder) beginOn(in input.Input, kind string) *trial {
	t := b.begin(b.key(kind, b.Subject.Template, in.ID()))
	t.input = in.ID()
	return t
}

func (b *builder) key(kind string, where ...string) string {
	return finding.KeyOf(kind, b.Subject.Target, where...)
}

// add appends a probe, which is sent only if wanted is nil or returns true.
func (b *builder) add(p Probe, wanted func(*Run) bool) ref {
	p.Check, p.First, p.wanted = b.check, len(b.Probes), wanted
	return b.append(p)
}

// repeat appends a probe that has the bytes of an earlier one.
func (b *builder) repeat(earlier ref, wanted func(*Run) bool) ref {
	p := b.Probes[earlier]
	p.Label, p.wanted = b.Probes[p.First].Label+", again", wanted
	return b.append(p)
}

func (b *builder) append(p Probe) ref {
	b.Probes = append(b.Probes, p)
	added := ref(len(b.Probes) - 1)
	b.trial.refs = append(b.trial.refs, added)
	return added
}

// edit returns a probe that makes edits.
func edit(label string, edits request.Edits) Probe {
	return Probe{Label: label, Change: edits.Apply}
}

// put returns a probe that sets an input to a text, in which input.Own stands for its present value.
func put(in input.Input, text string) Probe {
	label := fmt.Sprintf("%s in %s", strings.ReplaceAll(shownText(text), input.Own, "…"), in)
	if added, appends := strings.CutPrefix(text, input.Own); appends && !strings.Contains(added, input.Own) {
		label = fmt.Sprintf("%s added to %s", shownText(added), in)
	}
	return Probe{Label: label, words: wordsOf(text), Change: func(r *request.Request) error { return in.Set(r, text) }}
}

func shownText(text string) string {
	return strings.NewReplacer("\r", "%0D", "\n", "%0A").Replace(text)
}

// opening returns a probe that is always sent, and only once for all the checks that ask for it.
func (b *builder) opening(in input.Input, text string) ref {
	known, exists := b.shared[text]
	if !exists {
		known = b.add(put(in, text), nil)
		b.shared[text] = known
	} else if !slices.Contains(b.trial.refs, known) {
		b.trial.refs = append(b.trial.refs, known)
	}
	return known
}

// neutral returns the probe that adds only the input's marker. It shows where the input comes back,
// and it is the control for what any other value gets.
func (b *builder) neutral(in input.Input) ref {
	probe := b.opening(in, withMarker(b.marker(in.ID())))
	b.Probes[probe].isNeutral = true
	return probe
}

// withMarker returns the text that adds a marker to an input. The dots keep it a word of its own: joined to an id, or to what
// the application adds, it could look random, and the redactor would hide it.
func withMarker(marker string) string { return input.Own + "." + marker + "." + padding }

// padding ends a probe, so that an application which cuts off the last character leaves what matters.
const padding = "q"

// markerStart begins each marker, and so tells the reader of a log whose probe it is.
const markerStart = "belay"

// markerLetters is how many letters follow markerStart. Digits would make the redactor take a marker for a secret.
const markerLetters = 5

// marker returns a word that is in no page by chance, and is another for each purpose and each run.
func (b *builder) marker(purpose string) string {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, b.Subject.Serial, " ", b.Subject.ID, " ", purpose)
	letters := []byte(markerStart)
	for n := hash.Sum64(); len(letters) < len(markerStart)+markerLetters; n /= 26 {
		letters = append(letters, 'a'+byte(n%26))
	}
	return string(letters)
}

// secondBaseline makes sure that the plan sends the baseline twice, which shows what varies by itself.
func (b *builder) secondBaseline() {
	if len(b.baselines) == 1 {
		b.baselines = append(b.baselines, b.repeat(baseline, nil))
	} else if !slices.Contains(b.trial.refs, b.baselines[1]) {
		b.trial.refs = append(b.trial.refs, b.baselines[1])
	}
}

// addClosing ends a plan that probes a logged-in request's inputs with the baseline. If a probe has ended the session,
// those after it were turned away, and must not pass for tests that found nothing.
func (b *builder) addClosing() {
	if b.Subject.LoggedIn && b.Inputs > 0 {
		b.trial = &trial{}
		b.closing = b.repeat(baseline, nil)
	}
}
