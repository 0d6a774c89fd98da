package findings

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"belay/agent/internal/gate"
	"belay/agent/internal/tools"
	"belay/agent/internal/tools/show"
	"belay/agent/internal/tools/visible"
	"belay/internal/finding"
	"belay/internal/readable"
	"belay/internal/store"
	"belay/privacy"
)

const (
	maxEvidence = 20
	maxTitle    = 200 // bytes
)

var errBadCWE = errors.New("cwe must be a number such as 639, or left out")

type addArgs struct {
	Title     string             `json:"title"`
	Severity  string             `json:"severity"`
	Detail    string             `json:"detail"`
	Exchanges []tools.ExchangeID `json:"exchangeIds"`
	Quote     string             `json:"quote,omitempty"`
	CWE       int                `json:"cwe,omitempty"`
	Fix       string             `json:"fix,omitempty"`
}

func (f Family) addTool() tools.Tool {
	return tools.Define(tools.Definition[addArgs]{
		Name:        privacy.Fixed("finding_add"),
		Description: privacy.Fixed("Record a finding. severity: high, medium, low or info. quote: exact text from an exchange."),
		Tier:        gate.ConfirmEach, WorksOn: tools.OnStore, Effect: tools.Adds, AlwaysOffered: true,
		Check: checkAddArgs,
		Prepare: func(ctx context.Context, args addArgs, call *gate.Call) error {
			call.Remark("it is marked as the model's until you confirm or dismiss it in /findings")
			return args.claim().Check(ctx, f.Traffic)
		},
		Run: f.add,
	})
}

func (a addArgs) claim() Claim { return Claim{Exchanges: a.Exchanges, Quote: a.Quote, CWE: a.CWE} }

func checkAddArgs(args addArgs) error {
	switch {
	case strings.TrimSpace(args.Title) == "" || len(args.Title) > maxTitle:
		return fmt.Errorf("title must hold 1 to %d bytes; put the rest in detail", maxTitle)
	case len(args.Exchanges) == 0:
		return errors.New("give exchangeIds, the exchanges that show the flaw")
	}
	_, err := finding.ParseSeverity(args.Severity)
	return err
}

func (f Family) add(ctx context.Context, args addArgs, run tools.Invocation) (tools.Output, error) {
	severity, _ := finding.ParseSeverity(args.Severity) // checkAddArgs has passed it
	written := run.ModelText.Draft(strings.Join([]string{args.Title, args.Detail, args.Fix}, "\n"), run.Redactor)
	one := finding.Finding{
		Title: strings.TrimSpace(args.Title), Severity: severity, Confidence: finding.ConfidenceOf("TENTATIVE"), CWE: args.CWE,
		Supposed: strings.TrimSpace(args.Detail), Fix: args.Fix, Source: finding.Model, WrittenIn: written.Provenance,
	}
	if err := args.claim().AddEvidence(ctx, show.Viewer{Store: f.Store, Visible: f.Traffic.All}, &one, run.Redactor); err != nil {
		return tools.Output{}, err
	}
	if one.Observed != "" { // the quote is there
		one.Confidence = finding.ConfidenceOf("FIRM")
	}
	// The key names the exchange and not its address, or a repeat would tell that two hidden addresses are the same.
	one.Key = finding.KeyOf("added", one.Target, fmt.Sprint(one.Evidence[0].Exchange), strings.ToLower(one.Title))
	said, err := Record(ctx, f.Store, one)
	return tools.Text(said), err
}

// Record stores a model's finding, and returns the sentence that tells the model its id.
func Record(ctx context.Context, st *store.Store, one finding.Finding) (string, error) {
	ids, added, err := st.Findings.Record(ctx, one)
	switch {
	case err != nil:
		return "", err
	case added == 0:
		return fmt.Sprintf("Already recorded as finding %d.", ids[0]), nil
	}
	return fmt.Sprintf("Recorded as finding %d.", ids[0]), nil
}

// A Claim is what a model offers in support of a finding.
type Claim struct {
	Exchanges []tools.ExchangeID
	Quote     string // from one of them
	CWE       int
}

// Check refuses a claim before its card. It does not look for the quote yet, or a model could search an exchange with no card.
func (c Claim) Check(ctx context.Context, traffic *visible.Traffic) error {
	switch {
	case c.Quote != "" && len(c.Exchanges) == 0:
		return errors.New("a quote needs exchangeIds, to say where it is")
	case len(c.Exchanges) > maxEvidence:
		return fmt.Errorf("give at most %d exchangeIds", maxEvidence)
	case c.CWE < 0:
		return errBadCWE
	}
	for _, id := range c.Exchanges {
		if _, err := traffic.Summary(ctx, id); err != nil {
			return err
		}
	}
	return nil
}

// AddEvidence gives a finding the claim's exchanges, and the address of the first.
// It looks for the quote only in what the model may read, so that it confirms no guess at a secret.
func (c Claim) AddEvidence(ctx context.Context, viewer show.Viewer, f *finding.Finding, r *privacy.Redactor) error {
	var quoted, others []finding.Evidence
	quote := strings.TrimSpace(c.Quote)
	for _, id := range c.Exchanges {
		redacted, err := show.Load(ctx, viewer.Store, int64(id), r)
		if err != nil {
			return err
		}
		x := redacted.Raw
		inResponse, inRequest := readable.FindQuote(redacted.Response, quote), readable.FindQuote(redacted.Request, quote)
		if quote != "" && inResponse == "" && inRequest == "" {
			inResponse, err = quotedFromPage(ctx, viewer, redacted, quote, r)
		}
		switch {
		case err != nil:
			return err
		case inResponse != "":
			quoted = append(quoted, finding.Evidence{Exchange: x.ID, Part: finding.Response, Quote: inResponse})
		case inRequest != "":
			quoted = append(quoted, finding.Evidence{Exchange: x.ID, Part: finding.Request, Quote: inRequest})
		default:
			others = append(others, finding.Evidence{Exchange: x.ID, Part: finding.Request})
		}
		// The URL of a finding with evidence is redacted as traffic, so it must come from the exchange and not from the model.
		f.Evidence = slices.Concat(quoted, others)
		if f.Evidence[0].Exchange == x.ID {
			f.Target, f.Path = x.Target, store.Summarize(x).Path
		}
	}
	if len(quoted) > 0 {
		f.Observed = fmt.Sprintf("The marked text is in the %s of #%d.", quoted[0].Part, quoted[0].Exchange)
	} else if quote != "" {
		return errors.New("nothing was recorded: the quote is in none of those exchanges; " +
			"copy a short stretch of one line exactly as exchange_get shows it at an offset")
	}
	return nil
}

// quotedFromPage returns the markup that a quote from a page's view was made from, or "" if no view of it has the quote.
func quotedFromPage(ctx context.Context, viewer show.Viewer, x show.Redacted, quote string, r *privacy.Redactor) (string, error) {
	if !strings.Contains(store.Summarize(x.Raw).Type, "html") {
		return "", nil
	}
	for _, part := range []string{"", "forms", "text", "links"} {
		view, err := viewer.Render(ctx, x, r, readable.Options{Part: part})
		if err != nil {
			return "", err
		}
		if readable.FindQuote(view, quote) == "" {
			continue
		}
		markup := x.Response.Searchable()
		start, end, shared := readable.Locate(markup, quote)
		if shared*3 >= len(quote) { // what belay itself says in a view stands for no place
			return string(markup[start:end]), nil
		}
	}
	return "", nil
}
