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
	"belay/internal/screen"
	"belay/internal/store"
	"belay/privacy"
)

const (
	maxDescribed = 10 // bounds a reply about many marked rows
	maxNames     = 12 // bounds a list of headers or inputs
)

var (
	// quickPrompt matches the words with which the quick prompts begin. A typed question may begin with them too.
	quickPrompt = regexp.MustCompile(`(?i)^(?:@\w+\s+)*(explain|write up|give access-control)\b`)
	// idSegment and idName find the values with which a caller picks a record or a role.
	idSegment = regexp.MustCompile(`(?i)^(\d+|[0-9a-f-]{24,36})$`)
	idName    = regexp.MustCompile(`(?:^|[\W_])(?i:u?u?id)s?$|[a-z]I[dD]s?$|(?i:user|account|owner|role|admin|tenant|org)`)
)

// answerQuestion answers a quick prompt about the attached exchanges. Any other question gets the list of leads.
func (b *Backend) answerQuestion(ctx context.Context, request backend.Request, last backend.Message) (backend.Reply, error) {
	const afterAttachments = "</exchange>\n"
	text := last.Text.String()
	at := strings.LastIndex(text, afterAttachments)
	if at < 0 || len(last.Exchanges) == 0 {
		return b.listLeads(ctx, request, last.Exchanges)
	}
	asked := quickPrompt.FindStringSubmatch(text[at+len(afterAttachments):])
	if asked == nil {
		return b.listLeads(ctx, request, last.Exchanges)
	}
	describe := accessIdeas
	switch strings.ToLower(asked[1]) {
	case "explain":
		describe = explain
	case "write up":
		describe = writeUp
	}
	out, err := b.newFormatter(ctx)
	if err != nil {
		return backend.Reply{}, err
	}
	reply := "With no model, this comes from the local checks alone.\n"
	for _, id := range last.Exchanges[:min(len(last.Exchanges), maxDescribed)] {
		x, err := b.vault.Redacted(ctx, id)
		found, checkErr := b.check(ctx, id)
		if err := cmp.Or(err, checkErr); err != nil {
			return backend.Reply{}, err
		}
		s := store.Summarize(x)
		reply += fmt.Sprintf("\n#%d %s\n\n%s", id, out.code(s.Method+" "+s.URL()), describe(out, checkedExchange{x, found}))
	}
	if more := len(last.Exchanges) - maxDescribed; more > 0 {
		reply += fmt.Sprintf("\nThat leaves out %s.\n", screen.Count(more, "exchange"))
	}
	return backend.Reply{Text: reply}, nil
}

// A checkedExchange is a redacted exchange with its findings.
type checkedExchange struct {
	httpmsg.Exchange
	found []finding.Finding
}

// check checks one exchange now, even if it still waits in the queue of unchecked exchanges. It leaves out what is dismissed.
func (b *Backend) check(ctx context.Context, id int64) ([]finding.Finding, error) {
	x, err := b.store.Exchanges.Get(ctx, id)
	found := slices.DeleteFunc(local.New().Check(x), func(f finding.Finding) bool {
		storedID, failure := b.store.Findings.IDOf(ctx, f.Key)
		if storedID != 0 {
			f, failure = b.store.Findings.Get(ctx, storedID)
		}
		err = cmp.Or(err, failure)
		return f.State == finding.Dismissed
	})
	return found, err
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
	for _, f := range x.found {
		text += fmt.Sprintf("- **%s** (%s): %s\n", f.Title, f.Severity, out.sentence(f.Observed))
	}
	return text
}

func accessIdeas(out formatter, x checkedExchange) (text string) {
	request := httpmsg.Parse(x.Request)
	path, _, _ := strings.Cut(request.Path(), "?")
	chosen := slices.DeleteFunc(strings.Split(path, "/"), func(segment string) bool { return !idSegment.MatchString(segment) })
	chosen = append(chosen, inputNames(request, idName.MatchString)...)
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
		if wanted(p.Name) && !slices.Contains(names, p.Name) {
			names = append(names, p.Name)
			if len(names) == maxNames {
				break
			}
		}
	}
	return names
}
