package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/agent/internal/checks"
	"belay/internal/finding"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/internal/users"
)

const (
	// checkLimit bounds the checks that run before an answer, so that the answer comes soon however large the store is.
	checkLimit = 3 * time.Second
	// maxListed keeps a list of findings, and the card below it, within a small pane.
	maxListed = 5
	// userSample is how many of a user's newest exchanges are tried against the scope.
	userSample = 20
)

// A survey is where the test of the traffic in scope stands.
type survey struct {
	exchanges  int
	unfinished bool              // some exchanges still wait for the local checks
	findings   []finding.Finding // those that are neither dismissed nor fixed, the gravest first
	users      []users.User
}

func (r responder) survey(ctx context.Context) (s survey, err error) {
	limited, cancel := context.WithTimeout(ctx, checkLimit)
	defer cancel()
	_, err = checks.Run(limited, r.store, r.inScope, func(checks.Progress) {})
	s.unfinished = err != nil && errors.Is(limited.Err(), context.DeadlineExceeded)
	if err != nil && !s.unfinished {
		return s, err
	}
	s.findings, s.exchanges, err = r.findingsIn(ctx, r.inScope)
	if err != nil {
		return s, err
	}
	s.users, err = r.usersInScope(ctx)
	return s, err
}

// findingsIn returns the standing findings that some exchanges show, and the number of those exchanges.
// The gravest come first, and within a severity the surest.
func (r responder) findingsIn(ctx context.Context, q store.Query) (found []finding.Finding, exchanges int, err error) {
	shown, exchanges, err := r.store.Findings.Of(ctx, q)
	if err != nil {
		return nil, 0, err
	}
	found, err = r.store.Findings.All(ctx)
	found = slices.DeleteFunc(found, func(f finding.Finding) bool {
		return shown[f.ID].Count == 0 || f.State == finding.Dismissed || f.IsFixed()
	})
	slices.SortStableFunc(found, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.Confidence, a.Confidence))
	})
	return found, exchanges, err
}

func (r responder) usersInScope(ctx context.Context) (found []users.User, err error) {
	roster, err := r.users.Roster(ctx)
	if err != nil {
		return nil, err
	}
	for _, user := range roster.Users() {
		tried := 0
		for id := range roster.NewestOf(user.Name) {
			x, err := r.store.Exchanges.Get(ctx, id)
			if err != nil {
				return nil, err
			}
			tried++
			if !r.inScope.Hides(store.Summarize(x)) {
				found = append(found, user)
				break
			}
			if tried == userSample {
				break
			}
		}
	}
	return found, nil
}

// faults returns the findings that are more than informative.
func (s survey) faults() []finding.Finding {
	end := slices.IndexFunc(s.findings, func(f finding.Finding) bool { return f.Severity == finding.Info })
	if end < 0 {
		return s.findings
	}
	return s.findings[:end]
}

func (s survey) verdict() string {
	faults, traffic := s.faults(), screen.Count(s.exchanges, "exchange")
	if len(faults) == 0 {
		return fmt.Sprintf("**No flaw shows in %s so far.** That does not make the application safe.", traffic)
	}
	return fmt.Sprintf("**%s in %s: %s.**", screen.Count(len(faults), "finding"), traffic, finding.BySeverity(faults))
}

// overview opens with the verdict, lists the gravest findings, and folds the informative ones into a line.
func (s survey) overview(out formatter) string {
	text, faults := s.verdict(), s.faults()
	if len(faults) > 0 {
		text += "\n\n" + out.findingList(faults)
	}
	if informative := len(s.findings) - len(faults); informative > 0 {
		text += fmt.Sprintf("\n\n`/findings` also has %s.", screen.Count(informative, "informative note"))
	}
	if s.unfinished {
		text += "\n\nThe local checks have not read all of the traffic yet. Ask again later, or run `belay scan`."
	}
	return text
}

func (s survey) reportOffer() string {
	const how = "Type `/report` to write it. `/report edit` sets its client, title and summary."
	faults := s.faults()
	if len(faults) == 0 {
		return "**The report has no findings yet,** but it says what was tested.\n\n" + how
	}
	return fmt.Sprintf("**The report can draw on %s: %s.** In `/findings` you can confirm, dismiss or edit each one first.\n\n%s",
		screen.Count(len(faults), "finding"), finding.BySeverity(faults), how)
}

func (s survey) userList(out formatter) string {
	if len(s.users) == 0 {
		return noUsers
	}
	lines := []string{fmt.Sprintf("**The traffic shows %s.**\n", screen.Count(len(s.users), "user"))}
	for _, user := range s.users[:min(len(s.users), maxNames)] {
		line := fmt.Sprintf("- %s · %s", out.name(user.Name), screen.Count(user.Exchanges, "exchange"))
		if user.State == users.Dead {
			line += " · logged out"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n") + "\n\n`/users` shows their sessions, and corrects a name or a role."
}
