package rules

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/httpmsg"
	"belay/internal/store"
	"belay/privacy"
)

const (
	maxDescribed = 10 // bounds a reply about many marked rows
	maxNames     = 12 // bounds a list of headers or inputs
)

var (
	// The quick prompts open with these words, and so may a typed question.
	opening = regexp.MustCompile(`(?i)^(?:@\w+\s+)*(explain|write up|give access-control)\b`)
	// chosen finds the values with which a caller picks a record or a role.
	chosenSegment = regexp.MustCompile(`(?i)^(\d+|[0-9a-f-]{24,36})$`)
	chosenName    = regexp.MustCompile(`(?:^|[\W_])(?i:u?u?id)s?$|[a-z]I[dD]s?$|(?i:user|account|owner|role|admin|tenant|org)`)
)

// quick answers a quick prompt about the attached exchanges. Any other question gets the survey.
func (b *Backend) quick(ctx context.Context, request backend.Request, last backend.Message) (backend.Reply, error) {
	const afterAttachments = "</exchange>\n"
	text := last.Text.String()
	at := strings.LastIndex(text, afterAttachments)
	if at < 0 || len(last.Exchanges) == 0 {
		return b.survey(ctx, request, last.Exchanges)
	}
	asked := opening.FindStringSubmatch(text[at+len(afterAttachments):])
	if asked == nil {
		return b.survey(ctx, request, last.Exchanges)
	}
	describe := map[string]func(pen, described) string{"explain": pen.explain, "write up": pen.writeUp, "give access-control": pen.accessIdeas}[strings.ToLower(asked[1])]
	p, err := b.pen(ctx)
	if err != nil {
		return backend.Reply{}, err
	}
	check, err := b.checker(ctx)
	if err != nil {
		return backend.Reply{}, err
	}
	reply := "With no model, this comes from the local checks alone.\n"
	for _, id := range last.Exchanges[:min(len(last.Exchanges), maxDescribed)] {
		x, err := b.vault.Redacted(ctx, id)
		found, checkErr := check(id)
		if err = cmp.Or(err, checkErr); err != nil {
			return backend.Reply{}, err
		}
		s := store.Summarize(x)
		reply += fmt.Sprintf("\n#%d %s\n\n%s", id, p.code(s.Method+" "+s.URL()), describe(p, described{x, found}))
	}
	if more := len(last.Exchanges) - maxDescribed; more > 0 {
		reply += fmt.Sprintf("\nThat leaves out %s.\n", count(more, "exchange"))
	}
	return backend.Reply{Text: reply}, nil
}

// described is a redacted exchange with its findings.
type described struct {
	httpmsg.Exchange
	found []finding.Finding
}

// checker returns a function that checks one exchange now, wherever it stands in the queue.
// It leaves out what the tester has dismissed.
func (b *Backend) checker(ctx context.Context) (func(id int64) ([]finding.Finding, error), error) {
	dismissed, err := b.store.Findings.All(ctx)
	dismissed = slices.DeleteFunc(dismissed, func(f finding.Finding) bool { return f.State != finding.Dismissed })
	checker := local.New()
	return func(id int64) ([]finding.Finding, error) {
		x, err := b.store.Exchanges.Get(ctx, id)
		return slices.DeleteFunc(checker.Check(x), func(f finding.Finding) bool {
			return slices.ContainsFunc(dismissed, func(d finding.Finding) bool { return d.Title == f.Title && d.Target == f.Target && d.Path == f.Path })
		}), err
	}, err
}

func (p pen) explain(x described) string {
	request, s := httpmsg.Parse(x.Request), store.Summarize(x.Exchange)
	text := "- It carries no cookie and no header that looks like a login.\n"
	if headers := logins(request); len(headers) > 0 {
		text = "- It identifies the caller by " + p.listed(headers) + ".\n"
	}
	if names := inputs(request, func(string) bool { return true }); len(names) > 0 {
		text += "- Its inputs are " + p.listed(names) + ".\n"
	}
	switch {
	case s.Status == 0:
		text += "- No response was recorded.\n"
	case s.Type == "":
		text += fmt.Sprintf("- The server answers %d.\n", s.Status)
	default:
		text += fmt.Sprintf("- The server answers %d with %s.\n", s.Status, p.code(s.Type))
	}
	for _, lead := range x.found {
		text += fmt.Sprintf("- **%s** (%s): %s\n", lead.Title, lead.Severity, p.prose(lead.Observed))
	}
	return text
}

func (p pen) accessIdeas(x described) (text string) {
	request := httpmsg.Parse(x.Request)
	path, _, _ := strings.Cut(request.Path(), "?")
	chosen := slices.DeleteFunc(strings.Split(path, "/"), func(segment string) bool { return !chosenSegment.MatchString(segment) })
	if chosen = append(chosen, inputs(request, chosenName.MatchString)...); len(chosen) > 0 {
		text = "- The caller chooses " + p.listed(chosen) + ". Put in another user's value: their data in the answer proves a flaw.\n"
	}
	headers := logins(request)
	if len(headers) == 0 {
		return text + "- It carries no login. If the answer holds anything private, that is the flaw.\n"
	}
	return text + "- Send it without " + p.listed(headers) + ". The same answer means that no login is needed.\n" +
		"- Send it with the login of another user, then of a lower role. Anything but a refusal or their own data is a flaw.\n"
}

func (p pen) writeUp(x described) string {
	if len(x.found) == 0 {
		return "The checks found nothing to write up, which does not make it safe.\n"
	}
	worst := x.found[0]
	return fmt.Sprintf("**%s**\n\n- Severity: %s, not yet proved\n- Evidence: in #%d, %s\n- Steps: send the request of #%d. %s\n- Fix: %s\n- Impact: yours to write once it is proved\n",
		worst.Title, worst.Severity, x.ID, p.prose(worst.Observed), x.ID, p.nextStep(worst), worst.Fix)
}

// logins returns the names of the first few headers that may say who is asking.
func logins(request httpmsg.Message) (names []string) {
	for _, h := range request.Headers {
		same := func(name string) bool { return strings.EqualFold(name, h.Name) }
		if len(names) < maxNames && h.Value != "" && (same("Cookie") || privacy.IsCredential(h)) && !slices.ContainsFunc(names, same) {
			names = append(names, h.Name)
		}
	}
	return names
}

// inputs returns the names of the first few parameters that are wanted.
func inputs(request httpmsg.Message, wanted func(name string) bool) (names []string) {
	for p := range request.Params() {
		if wanted(p.Name) && !slices.Contains(names, p.Name) {
			if names = append(names, p.Name); len(names) == maxNames {
				break
			}
		}
	}
	return names
}
