package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/internal/finding"
	"belay/internal/store"
	"belay/privacy"
)

const maxFiledExchanges = 20

type filingArgs struct {
	Name                  string       `json:"name"`
	Detail                string       `json:"detail"`
	BaseURL               string       `json:"baseUrl"`
	Severity              string       `json:"severity"`
	Confidence            string       `json:"confidence"`
	Exchanges             []exchangeID `json:"exchangeIds,omitempty"`
	Quote                 string       `json:"quote,omitempty"`
	CWE                   int          `json:"cwe,omitempty"`
	Remediation           string       `json:"remediation,omitempty"`
	Background            string       `json:"background,omitempty"`
	RemediationBackground string       `json:"remediationBackground,omitempty"`
	TypicalSeverity       string       `json:"typicalSeverity,omitempty"`
	Request               string       `json:"httpRequest,omitempty"`
	Response              string       `json:"httpResponseContent,omitempty"`
}

// texts returns all that the model wrote for people to read.
func (a filingArgs) texts() string {
	return strings.Join([]string{a.Name, a.Detail, a.BaseURL, a.Remediation, a.Background, a.RemediationBackground, a.Request, a.Response}, "\n")
}

// issueTools asks every time, since an issue's request is one click from Repeater.
func (d *desk) issueTools() []tools.Tool {
	return []tools.Tool{tools.Define(tools.Definition[filingArgs]{
		Name: privacy.Fixed("issue_create"),
		Description: privacy.Fixed("Record a finding, and file it as an issue in Burp if that can take one. severity: HIGH, MEDIUM, LOW or INFORMATION; " +
			"confidence: CERTAIN, FIRM or TENTATIVE. Give exchangeIds as evidence, and a short exact quote from one of them. Markers stay markers."),
		Tier: gate.ConfirmEach, Source: tools.FromStore,
		Prepare: d.prepareFiling,
		Run:     d.file,
	})}
}

// prepareFiling leaves the quote alone, or a model could search an exchange with no card.
func (d *desk) prepareFiling(ctx context.Context, args filingArgs, call *gate.Call) error {
	issue, _, err := d.filing(ctx, args, call.Words.Mode())
	switch {
	case err != nil:
		return err
	case args.Quote != "" && len(args.Exchanges) == 0:
		return errors.New("a quote needs exchangeIds, to say where it is")
	case len(args.Exchanges) > maxFiledExchanges:
		return fmt.Errorf("give at most %d exchangeIds", maxFiledExchanges)
	case args.CWE < 0:
		return errors.New("cwe must be a number such as 639, or left out")
	}
	for _, id := range args.Exchanges {
		if _, err := d.summaryOf(ctx, id); err != nil {
			return err
		}
	}
	if d.lacks("issue_create")() == nil {
		call.Remark("kept as a finding, and filed in Burp under " + issue.Target.URL(issue.Path))
	} else {
		call.Remark("kept as a finding, and not filed in Burp, under " + issue.Target.URL(issue.Path))
	}
	return nil
}

func (d *desk) file(ctx context.Context, args filingArgs, run tools.Running) (tools.Output, error) {
	issue, arguments, err := d.filing(ctx, args, run.Words.Mode())
	if err != nil {
		return tools.Output{}, err
	}
	written := run.Redactor.Draft(args.texts(), run.Words)
	severity, _ := finding.ParseSeverity(issue.Severity) // filing has checked it
	f := finding.Finding{
		Key:   finding.KeyOf("filed", issue.Target, issue.Path, strings.ToLower(strings.TrimSpace(args.Name))),
		Title: strings.TrimSpace(args.Name), Severity: severity, Confidence: finding.ConfidenceOf(issue.Confidence), CWE: args.CWE,
		Target: issue.Target, Path: issue.Path, Source: finding.Model, WrittenIn: written.Stamp,
		Supposed: strings.TrimSpace(args.Detail + "\n\n" + args.Background), Fix: cmp.Or(args.Remediation, args.RemediationBackground),
	}
	if err := d.addEvidence(ctx, &f, args, run.Redactor); err != nil {
		return tools.Output{}, err
	}
	ids, added, err := d.Store.Findings.Record(ctx, f)
	if err != nil {
		return tools.Output{}, err
	}
	kept := fmt.Sprintf("Recorded as finding %d. ", ids[0])
	if added == 0 {
		kept = fmt.Sprintf("Already recorded as finding %d. ", ids[0])
	}
	if err := d.fileInBurp(ctx, issue, arguments, written); err != nil {
		said := fmt.Sprintf("%sNot filed in Burp: %v", kept, err) // which may give back the arguments
		return tools.Clipped(func(r *privacy.Redactor) privacy.Clean { return d.redact(said, r) }), nil
	}
	return tools.Text(kept + "Issue created in Burp"), nil
}

// addEvidence looks for the quote only in what the model may read, so that it confirms no guess at a secret.
func (d *desk) addEvidence(ctx context.Context, f *finding.Finding, args filingArgs, r *privacy.Redactor) error {
	var quoted, others []finding.Evidence
	quote := strings.TrimSpace(args.Quote)
	holds := func(text privacy.Clean) bool { return quote != "" && bytes.Contains(text.Searchable(), []byte(quote)) }
	for _, id := range args.Exchanges {
		x, err := d.Store.Exchanges.Get(ctx, int64(id))
		if err != nil {
			return err
		}
		switch _, request, response := r.Exchange(x); {
		case holds(response):
			quoted = append(quoted, finding.Evidence{Exchange: x.ID, Part: finding.Response, Quote: quote})
		case holds(request):
			quoted = append(quoted, finding.Evidence{Exchange: x.ID, Part: finding.Request, Quote: quote})
		default:
			others = append(others, finding.Evidence{Exchange: x.ID, Part: finding.Request})
		}
		// The place of a finding with evidence is redacted as traffic, so it must not be the model's own.
		if f.Evidence = slices.Concat(quoted, others); f.Evidence[0].Exchange == x.ID {
			f.Target, f.Path = x.Target, store.Summarize(x).Path
		}
	}
	if len(quoted) > 0 {
		f.Observed = fmt.Sprintf("The marked text is in the %s of #%d.", quoted[0].Part, quoted[0].Exchange)
	} else if quote != "" {
		return errors.New("nothing was recorded: the quote is in none of those exchanges; copy a short stretch of one line exactly as exchange_get shows it")
	}
	return nil
}
