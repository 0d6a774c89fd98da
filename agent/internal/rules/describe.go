package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/lazyregexp"
	"belay/internal/screen"
	"belay/internal/store"
	"belay/privacy"
)

const (
	maxDescribed = 10 // bounds a reply about many marked rows
	maxNames     = 12 // bounds a list of headers or inputs
)

// idSegment and idName find the values with which a caller picks a record or a role.
var (
	idSegment = lazyregexp.New(`(?i)^(\d+|[0-9a-f-]{24,36})$`)
	idName    = lazyregexp.New(`(?:^|[\W_])(?i:u?u?id)s?$|[a-z]I[dD]s?$|(?i:user|account|owner|role|admin|tenant|org)`)
)

// describeExchanges has a heading and a description for each of the first few exchanges.
func (r responder) describeExchanges(
	ctx context.Context, ids []int64, describe func(formatter, checkedExchange) string,
) (string, error) {
	var paragraphs []string
	for _, id := range ids[:min(len(ids), maxDescribed)] {
		x, err := r.checkExchange(ctx, id)
		if err != nil {
			return "", err
		}
		s := store.Summarize(x.Exchange)
		heading := fmt.Sprintf("#%d %s", id, r.out.code(s.Method+" "+s.URL()))
		if x.user != "" {
			heading += " as " + r.out.name(x.user)
		}
		paragraphs = append(paragraphs, heading, strings.TrimSpace(describe(r.out, x)))
	}
	if more := len(ids) - maxDescribed; more > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("That leaves out %s.", screen.Count(more, "exchange")))
	}
	return strings.Join(paragraphs, "\n\n"), nil
}

// describeFinding says what a finding is, and what to do about it.
func (r responder) describeFinding(ctx context.Context, id int64) (string, error) {
	f, err := r.store.Findings.Get(ctx, id)
	if errors.Is(err, store.ErrNoFinding) {
		return fmt.Sprintf("There is no finding %d. `/findings` lists them all.", id), nil
	}
	if err != nil {
		return "", err
	}
	hidden, err := r.store.Findings.OutOfScope(ctx, f, r.inScope.Scope)
	if hidden || isByModel(f) {
		return fmt.Sprintf("f%d is %s. I quote no finding that a model wrote or that is out of scope; `/findings` shows it.",
			id, f.Severity), err
	}
	text := fmt.Sprintf("**%s:** f%d, %s, at %s\n\n", r.out.title(f), id, f.Severity, r.out.code(f.Target.URL(f.Path)))
	for _, part := range [][2]string{{"Seen", f.Observed}, {"Impact", f.Impact}, {"Fix", f.Fix}} {
		if part[1] != "" {
			text += fmt.Sprintf("- %s: %s\n", part[0], r.out.sentence(part[1]))
		}
	}
	if f.IsLead && f.Trial.Exchange != 0 {
		return text + fmt.Sprintf("\nIt is not proved yet. `/check %d %s` would settle it.", f.Trial.Exchange, f.Trial.Check), err
	}
	return text + fmt.Sprintf("\n`/findings` has its evidence. After a fix, `/retest %d` shows whether it is gone.", id), err
}

// A checkedExchange is a redacted exchange with its user, if any, and its findings.
type checkedExchange struct {
	httpmsg.Exchange
	user  string
	found []finding.Finding
}

// checkExchange checks one exchange now, even if it still waits in the queue of unchecked exchanges.
// It leaves out what is dismissed.
func (r responder) checkExchange(ctx context.Context, id int64) (x checkedExchange, err error) {
	captured, err := r.store.Exchanges.Get(ctx, id)
	if err != nil {
		return x, err
	}
	for _, f := range local.New().Check(captured) {
		var stored finding.Finding
		f.ID, err = r.store.Findings.IDOf(ctx, f.Key)
		if f.ID != 0 {
			stored, err = r.store.Findings.Get(ctx, f.ID)
			f.IsLead = f.IsLead && stored.IsLead
		}
		if err != nil {
			return x, err
		}
		if stored.State != finding.Dismissed {
			x.found = append(x.found, f)
		}
	}
	roster, err := r.users.Roster(ctx)
	if err != nil {
		return x, err
	}
	x.user = roster.NameOfMaker(id)
	x.Exchange, err = r.vault.Redacted(ctx, id)
	return x, err
}

func explain(out formatter, x checkedExchange) string {
	request := httpmsg.Parse(x.Request)
	s := store.Summarize(x.Exchange)
	text := "- It carries no cookie and no header that looks like a login.\n"
	if headers := loginHeaders(request); len(headers) > 0 {
		text = "- It identifies the caller by " + out.codeList(headers) + ".\n"
	}
	if names := inputNames(request, func(string) bool { return true }); len(names) > 0 {
		text += "- Its inputs are " + out.codeList(names) + ".\n"
	}
	switch {
	case s.Status == 0:
		text += "- No response was recorded.\n"
	case s.Type == "":
		text += fmt.Sprintf("- The server answers %d.\n", s.Status)
	default:
		text += fmt.Sprintf("- The server answers %d with %s.\n", s.Status, out.code(s.Type))
	}
	if len(x.found) > 0 {
		text += listFlaws(out, x)
	}
	return text
}

func listFlaws(out formatter, x checkedExchange) (text string) {
	if len(x.found) == 0 {
		return "The local checks find no flaw in it, which does not make it safe.\n"
	}
	for _, f := range x.found {
		text += fmt.Sprintf("- **%s** (%s): %s\n", f.Title, f.Severity, out.sentence(f.Observed))
	}
	return text
}

func accessIdeas(out formatter, x checkedExchange) (text string) {
	request := httpmsg.Parse(x.Request)
	path, _, _ := strings.Cut(request.Path(), "?")
	chosen := slices.DeleteFunc(strings.Split(path, "/"), func(segment string) bool { return !idSegment().MatchString(segment) })
	chosen = append(chosen, inputNames(request, idName().MatchString)...)
	if len(chosen) > 0 {
		text = "- The caller chooses " + out.codeList(chosen) +
			". Put in another user's value: their data in the answer proves a flaw.\n"
	}
	headers := loginHeaders(request)
	if len(headers) == 0 {
		return text + "- It carries no login. If the answer holds anything private, that is the flaw.\n"
	}
	return text + "- Send it without " + out.codeList(headers) + ". The same answer means that no login is needed.\n" +
		"- Send it with the login of another user, then of a lower role. Anything but a refusal or their own data is a flaw.\n"
}

func writeUp(out formatter, x checkedExchange) string {
	if len(x.found) == 0 {
		return "The checks found nothing to write up, which does not make it safe.\n"
	}
	worst := x.found[0]
	return fmt.Sprintf("**%s**\n\n- Severity: %s, not yet proved\n- Evidence: in #%d, %s\n"+
		"- Steps: send the request of #%d. %s\n- Fix: %s\n- Impact: %s\n",
		worst.Title, worst.Severity, x.ID, out.sentence(worst.Observed), x.ID, worst.Steps[len(worst.Steps)-1], worst.Fix, worst.Impact)
}

// loginHeaders returns the names of the first few headers that may say who is asking.
func loginHeaders(request httpmsg.Message) (names []string) {
	for _, h := range request.Headers {
		same := func(name string) bool { return strings.EqualFold(name, h.Name) }
		isLogin := h.Value != "" && (same("Cookie") || privacy.IsCredential(h))
		if len(names) < maxNames && isLogin && !slices.ContainsFunc(names, same) {
			names = append(names, h.Name)
		}
	}
	return names
}

// inputNames returns the names of the first few parameters that are wanted.
func inputNames(request httpmsg.Message, wanted func(name string) bool) (names []string) {
	for p := range request.Params() {
		if p.Type != httpmsg.InCookie && wanted(p.Name) && !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
			if len(names) == maxNames {
				break
			}
		}
	}
	return names
}
