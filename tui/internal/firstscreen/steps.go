package firstscreen

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/internal/scope"
	"belay/tui/internal/editor"
	"belay/tui/internal/ui"
)

const stepCount = 3

func stepKeys() [stepCount]string { return [...]string{"F5", "F6", "F7"} }

type runCommand = func(ui.State, string) (ui.Intent, error)

// A step is something worth doing next. None sends a request: those that test lead to a card.
type step struct {
	text    string
	command string // that does the same, for the tester to learn
	do      func(ui.State, runCommand) (ui.Intent, error)
}

func commandStep(text, command string) step {
	return step{text, command, func(s ui.State, run runCommand) (ui.Intent, error) { return run(s, command) }}
}

// draftStep starts a command that the tester must finish.
func draftStep(text, start, rest string) step {
	return step{text, start + rest, func(s ui.State, _ runCommand) (ui.Intent, error) {
		if s.Draft != "" {
			return nil, errors.New("send or clear your draft first")
		}
		return ui.PasteInDraft(start), nil
	}}
}

func intentStep(text string, intent ui.Intent) step {
	return step{text: text, do: func(ui.State, runCommand) (ui.Intent, error) { return intent, nil }}
}

// scopeStep leaves the rule to the tester unless the target is one likely host. Its name comes from the traffic,
// and as a rule it could read as a wildcard or a range.
func scopeStep(n situation) step {
	target := n.Target
	if entry, err := scope.TypedInclude(target.URL("")); err != nil || !entry.IsOneHost() || !n.IsLikely {
		return draftStep("Set the scope", "/scope add ", "URL")
	}
	return commandStep("Put "+target.Authority()+" in scope", "/scope add "+target.URL(""))
}

// nextSteps returns what is worth doing, the most pressing first.
func nextSteps(n situation) (steps []step) {
	add := func(applies bool, s step) {
		if applies {
			steps = append(steps, s)
		}
	}
	chooseModel := commandStep("Choose a model", "/backend")
	if n.Exchanges == 0 {
		add(true, draftStep("Import a saved capture", "/import ", "FILE"))
		add(!n.modelChosen, chooseModel)
		add(!n.HasScope, scopeStep(n))
		add(true, commandStep("See the keys and commands", "/help"))
		return steps
	}
	const question = "what should I look at?"
	ask := intentStep("Ask “"+question+"”", ui.Send{Message: editor.With(question)})
	isNew := n.Since.Ended.IsZero() && n.Access.Cells == 0 && !n.Checked
	canTest := n.InScope && n.unsafe && !n.toolsOff && n.canSend()

	add(!n.HasScope, scopeStep(n))
	add(n.HasScope && !n.InScope, commandStep("See why no traffic is in scope", "/scope"))
	add(!n.unsafe && !n.toolsOff && n.canSend(), commandStep("Allow requests, each after a card", "/unsafe on"))
	add(isNew, ask)
	add(n.ToRead != 0, intentStep(fmt.Sprintf("Read f%d, the gravest open finding", n.ToRead), ui.OpenFinding(n.ToRead)))
	add(canTest && n.Access.Pending > 0, commandStep("Go on with the access test", "/access"))
	add(canTest && n.Access.Cells == 0 && len(n.Users) > 0, commandStep("Test who can read what", "/access"))
	add(canTest && !n.Checked, commandStep("Probe each endpoint for flaws", "/check ~scope"))
	add(n.Access.Exposed+n.Access.Unsure > 0, commandStep("See who can read what", "/grid"))
	add(len(n.Gravest) > 0, commandStep("Write the report", "/report"))
	add(!isNew, ask)
	add(true, commandStep("See what is left to test", "/map left"))
	add(!n.modelChosen, chooseModel)
	add(true, commandStep("Triage the findings", "/findings"))
	return steps
}

// keepKeys gives the first steps a key each. One that has a key keeps it, so that three keys pressed in turn do what they said.
func keepKeys(before [stepCount]step, wanted []step) (now [stepCount]step) {
	wanted = slices.Clone(wanted[:min(len(wanted), stepCount)])
	for i, old := range before {
		if at := slices.IndexFunc(wanted, func(s step) bool { return s.text == old.text }); at >= 0 {
			now[i] = wanted[at]
			wanted = slices.Delete(wanted, at, at+1)
		}
	}
	for i := range now {
		if now[i].do == nil && len(wanted) > 0 {
			now[i], wanted = wanted[0], wanted[1:]
		}
	}
	return now
}

// shortCommand leaves out an address, which the step's text has.
func (s step) shortCommand() string {
	command, _, _ := strings.Cut(s.command, " http")
	return command
}
