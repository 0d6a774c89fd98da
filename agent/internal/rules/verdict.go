package rules

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/backend"
	"belay/agent/internal/checks/active"
	"belay/agent/internal/checks/local"
	"belay/internal/access"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
	"belay/internal/screen"
	"belay/internal/store"
)

var (
	// firstSent finds the first exchange of a plan in its result. A plan that did not run has none.
	firstSent = lazyregexp.New(`^.*; sent \d+(?: of \d+)?, #(\d{1,18}) to #`)
	// leavesWork matches the result of checks that did not get through all that they were asked.
	leavesWork = lazyregexp.New(`^.*(?:not to the end|stopped early|\n\d+ more endpoints are left)`)
)

const (
	askAgain    = "Ask “what next?” for another test."
	offerReport = "- `/report` writes the report."
)

// answerResult says what the last call has shown. The rules make one call at a time.
func (r responder) answerResult(ctx context.Context) (backend.Reply, error) {
	result := r.lastMessage()
	tool := result.CallName.String()
	var text string
	var err error
	switch planRan := firstSent().MatchString(result.Text.String()); {
	case tool == accessTool && planRan:
		text, err = r.reportAccessTest(ctx)
	case tool == checkTool && planRan:
		text, err = r.reportChecks(ctx, result.Text.String())
	case tool == sendTool && len(result.Exchanges) > 0:
		return r.reportProbe(ctx, result.Exchanges[0])
	case tool == readTool && len(result.Exchanges) > 0:
		return r.answerAttached(ctx, "", result.Exchanges[:1])
	case tool == accessTool:
		text = "The access test brought no result. `/access` offers it again. " + askAgain
	case tool == readTool:
		text = "I did not get to read it. Write `@` in place of `#`, and it is attached with no card."
	default:
		text = "That brought no result. " + askAgain
	}
	return backend.Reply{Text: text}, err
}

func (r responder) reportAccessTest(ctx context.Context) (string, error) {
	cells, err := r.store.Access.Cells(ctx)
	if err != nil {
		return "", err
	}
	verdict, err := r.accessVerdict(ctx, cells)
	return verdict + "\n\n" + askAgain, err
}

// accessVerdict says who can read what, with one sentence for each finding, and where to go from there.
func (r responder) accessVerdict(ctx context.Context, cells []access.Cell) (string, error) {
	proofs, err := r.accessProofs(ctx, cells)
	if err != nil {
		return "", err
	}
	var paragraphs []string
	for _, p := range proofs[:min(len(proofs), maxListed)] {
		paragraphs = append(paragraphs, p.sentence(r.out))
	}
	if more := len(proofs) - maxListed; more > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("`/findings` has %d more.", more))
	}
	count := func(verdict access.Verdict) (n int) {
		for _, c := range cells {
			if c.Verdict == verdict {
				n++
			}
		}
		return n
	}
	switch undecided := count(access.Unsure) + count(access.Skipped); {
	case len(proofs) > 0:
	case count(access.Exposed) > 0:
		paragraphs = append(paragraphs, fmt.Sprintf("**The grid has %s,** but each finding is dismissed, fixed or out of scope.",
			screen.Count(count(access.Exposed), "exposed cell")))
	case undecided == len(cells):
		paragraphs = append(paragraphs, "**The test shows nothing either way.** The grid gives the reason in each cell.")
	case undecided > 0:
		paragraphs = append(paragraphs, fmt.Sprintf("**No access flaw so far,** but %d of %s have no verdict.",
			undecided, screen.Count(len(cells), "cell")))
	default:
		paragraphs = append(paragraphs, "**No access flaw:** nobody got what they should not.")
	}
	leads := []string{"- `/grid` shows each cell, with the two answers."}
	if slices.ContainsFunc(cells, func(c access.Cell) bool { return c.Pending }) {
		leads = append(leads, "- `/access` goes on with what is left, and offers any login that it needs.")
	}
	if len(proofs) > 0 {
		leads = append(leads, fmt.Sprintf("- `/findings` has f%d with its evidence.", proofs[0].found.ID), offerReport)
	}
	return strings.Join(append(paragraphs, strings.Join(leads, "\n")), "\n\n"), nil
}

// An accessProof is a finding of the access test, with the first cell that shows it.
type accessProof struct {
	cell  access.Cell
	found finding.Finding
}

// accessProofs returns the gravest first.
func (r responder) accessProofs(ctx context.Context, cells []access.Cell) (proofs []accessProof, err error) {
	proving := map[int64]access.Cell{}
	for _, c := range cells {
		// If anybody can read an address, that is its fault.
		if _, known := proving[c.Finding]; !c.Expected && (!known || c.As == access.Nobody) {
			proving[c.Finding] = c
		}
	}
	standing, _, err := r.findingsIn(ctx, r.inScope)
	for _, f := range standing {
		if c, found := proving[f.ID]; found {
			proofs = append(proofs, accessProof{c, f})
		}
	}
	return proofs, err
}

func (p accessProof) sentence(out formatter) string {
	verb := "read"
	if p.cell.Method != http.MethodGet {
		verb = "send " + out.name(p.cell.Method) + " to"
	}
	claim := fmt.Sprintf("%s can %s %s's", out.name(p.cell.As), verb, out.name(p.cell.Owner))
	if p.cell.As == access.Nobody {
		claim = "With no login, anyone can " + verb
	}
	return fmt.Sprintf("**%s** %s: finding f%d, %s.", claim, out.code(p.cell.Path), p.found.ID, p.found.Severity)
}

// reportChecks says what the active checks have proved with the exchanges that their result names.
func (r responder) reportChecks(ctx context.Context, result string) (string, error) {
	sent := r.inScope
	sent.From = firstID(firstSent(), result)
	next := askAgain
	if leavesWork().MatchString(result) {
		next = "Not every check ran to its end; `/map left` shows what is untested. " + next
	}
	found, _, err := r.findingsIn(ctx, sent)
	proved := slices.DeleteFunc(found, func(f finding.Finding) bool { return f.IsLead || f.Trial.Check == "" })
	if len(proved) == 0 {
		return "**The probes proved no flaw.** " + next, err
	}
	return fmt.Sprintf("**The probes proved %s.**\n\n%s\n\n`/findings` has the evidence, and `/report` writes the report. %s",
		screen.Count(len(proved), "flaw"), r.out.findingList(proved), next), err
}

// reportProbe says what the request for a neighbouring record, stored as exchange id, has shown.
// If a record came back, it proposes the check that tells whose it is.
func (r responder) reportProbe(ctx context.Context, id int64) (backend.Reply, error) {
	x, err := r.store.Exchanges.Get(ctx, id)
	if err != nil {
		return backend.Reply{}, err
	}
	switch status := store.Summarize(x).Status; status {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound:
		return backend.Reply{Text: fmt.Sprintf("**No flaw here:** the server answered %d in #%d. "+
			"It checks the owner, or there is no such record, or the login has expired.", status, id)}, nil
	default:
		return backend.Reply{Text: fmt.Sprintf("**That settles nothing:** #%d is neither a record nor a refusal.", id)}, nil
	}
	served := fmt.Sprintf("**The server gave out that record too,** in #%d. That is a flaw if it is another user's.", id)
	original, err := r.probedExchange(ctx)
	if original == 0 {
		return backend.Reply{Text: served}, err
	}
	return after(served, r.propose(ctx, step{
		call: newCall(checkTool, map[string]any{"id": original, "checks": []string{active.IDs}}),
		why:  "**Next: find out whose it is,** by comparing the answers. A flaw then goes into the findings.",
	})), err
}

// probedExchange returns the exchange whose neighbour this turn has asked for, or 0.
func (r responder) probedExchange(ctx context.Context) (int64, error) {
	for _, m := range slices.Backward(r.request.Messages) {
		ids := m.Attached
		if m.CallName.String() == readTool {
			ids = m.Exchanges
		}
		for _, id := range ids {
			if x, err := r.vault.Redacted(ctx, id); err != nil || local.Neighbour(x) != "" {
				return id, err
			}
		}
		if m.Role == backend.User {
			break
		}
	}
	return 0, nil
}
