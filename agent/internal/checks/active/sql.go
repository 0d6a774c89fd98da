package active

import (
	"net/http"
	"strings"

	"belay/agent/internal/checks/input"
	"belay/agent/internal/checks/local"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
)

// A pair is text that leaves a query as it was if the input is put into it, and a twin that breaks it.
// It has no space and no comma where it can do without, since strict parsers drop a cookie with one.
type pair struct{ good, bad string }

// stringPairs returns the pairs for an input between single quotes. The first hold no condition and no operator, and a request
// that changes state gets only those: MySQL reads || as OR, and compares a name with the result of AND as a number, and either
// would widen the query. A read gets the rest if none of the first has held, as in Oracle and SQL Server.
func stringPairs(changes bool) []pair {
	pairs := []pair{
		{"'\n'", "'\nq'"},                      // MySQL and PostgreSQL join the two strings
		{`'COLLATE'binary`, `'COLLATF'binary`}, // SQLite
		{`'ESCAPE'`, `'ESCAPF'`},               // ends a pattern of LIKE, in every dialect
	}
	if changes {
		return pairs
	}
	return append(pairs, conditionPair("'"), pair{`'||lower('')||'`, `'||lowfr('')||'`})
}

// conditionPair adds a condition that is true. It ends with LIKE, so that a % which the query adds does no harm.
func conditionPair(quote string) pair {
	good := strings.ReplaceAll(`'AND(lower('q'))LIKE'q`, "'", quote)
	return pair{good, strings.Replace(good, "lower", "lowfr", 1)}
}

var (
	anyNumber = lazyregexp.New(`^-?\d+([.,]\d+)*$`) // or a list of them
	sortName  = lazyregexp.New(`(?i)sort|order`)
)

// barePairs returns the pairs for an input that stands in a query with no quotes, as a number or a column to sort by does.
func barePairs(in input.Input) []pair {
	switch {
	case anyNumber().MatchString(in.Value):
		return []pair{{"-sign(0)", "-sigf(0)"}}
	case in.Kind == input.Parameter && sortName().MatchString(in.Name):
		return []pair{{",sign(0)", ",sigf(0)"}}
	}
	return nil
}

// A breakage is a probe that would break a query which the input is put into, such as a lone quote.
type breakage struct {
	b              *builder
	in             input.Input
	probe, neutral ref
}

func (b *builder) breakage(in input.Input, text string) breakage {
	b.secondBaseline()
	neutral := b.neutral(in)
	return breakage{b, in, b.opening(in, input.Own+text), neutral}
}

// mattered reports whether the probe may have broken something. An application that hides its errors answers as it does to any
// unknown value; that is only followed up where the input is likely to be read.
func (k breakage) mattered(r *Run) bool {
	return r.differs(k.probe, r.plan.baselines[:2]...) && (!k.in.Incidental || r.differs(k.probe, k.neutral))
}

// addPairs adds a contrast for each pair, to be tried while none has held.
func (k breakage) addPairs(all *contrasts, pairs ...pair) {
	for _, p := range pairs {
		*all = append(*all, k.b.addContrast(twins{
			good: put(k.in, input.Own+p.good), bad: put(k.in, input.Own+p.bad),
			orLike: []ref{k.neutral}, alsoBad: []ref{k.probe}, wanted: k.mattered, unlessProved: *all,
		}))
	}
}

// planSQL sends a lone quote. If that changes the answer, pairs show whether the text after it is run as SQL.
func planSQL(b *builder, in input.Input) {
	t := b.beginOn(in, "sql-injection")
	single := b.breakage(in, "'")
	var proofs, doubled contrasts
	single.addPairs(&proofs, append(barePairs(in), stringPairs(b.changes)...)...)
	if !b.changes && !in.Incidental {
		b.breakage(in, `"`).addPairs(&proofs, conditionPair(`"`))
	}
	failed := func(r *Run) bool { return r.fails(single.probe) && !r.fails(baseline) && proofs.holding(r) == nil }
	doubled = append(doubled, b.addContrast(twins{
		good: put(in, input.Own+"''"), bad: put(in, input.Own+"'"),
		orLike: []ref{single.neutral}, alsoBad: []ref{single.probe}, wanted: failed,
	}))
	var errors signs
	b.addSign(&errors, put(in, input.Own+"'"), func(r *Run) bool {
		return r.responses[single.probe].databaseError() != "" && failed(r) && doubled.holding(r) == nil
	}, response.databaseError)
	t.judge = func(v verdict) { judgeSQL(v, in, single.probe, proofs, doubled.holding(v.Run), errors) }
}

func (resp response) databaseError() string { return local.DatabaseError([]byte(resp.text)) }

// fails reports whether a probe got a server's error, or a database's message.
func (r *Run) fails(probe ref) bool {
	return r.responses[probe].status >= http.StatusInternalServerError || r.responses[probe].databaseError() != ""
}

func judgeSQL(v verdict, in input.Input, quote ref, proofs contrasts, doubled *contrast, errors signs) {
	f := finding.Finding{
		Title: "SQL injection", Severity: finding.High, Confidence: confidenceProved, CWE: 89,
		Impact: "An attacker can run queries of their own, and so read or change whatever the application's database account can.",
		Fix:    "Pass input to the database as bound parameters, never as part of the query's text. Keep its errors out of responses.",
	}
	// A local check files a database's message under the endpoint. The first input that brings one takes that finding over.
	errorKey := finding.KeyOf("sql-error", v.plan.Subject.Target, v.plan.Subject.Template)
	message := v.responses[quote].databaseError()
	if message != "" && !v.report.has(errorKey) {
		f.Key = errorKey
	}
	proved := proofs.holding(v.Run)
	shownError, errorRepeats := errors.shown(v.Run)
	switch {
	case proved != nil:
		f.Observed = sentence("%s is run as SQL: with valid SQL added the request works, "+
			"and with a twin that is not valid it fails.", in)
		v.find(proved.proof(v.Run), f)
	case doubled != nil && message != "":
		f.Observed = sentence("one quote in %s brings a database error, and two quotes bring none.", in)
		p := doubled.proof(v.Run)
		v.find(proof{probe: p.control, again: doubled.bad[1], control: p.probe, quote: message}, f)
	case doubled != nil:
		v.find(doubled.proof(v.Run), finding.Finding{
			Title: "A quote breaks the request", Severity: finding.Low, Confidence: confidenceLead, CWE: cweInjection,
			Observed: sentence("one quote in %s brings a server error, and two quotes bring none.", in) +
				" No probe showed which language reads the input, so it may be a query, code or a command line.",
			Impact: "If the input is put into a query or into code, an attacker may be able to add their own.",
			Fix:    "Find what parses this input, and pass it there as data, not as part of a query, of code or of a command.",
		})
	case errorRepeats: // a bound number fails on any text, so an error alone proves no injection
		f.Title, f.Severity, f.Confidence, f.CWE = "Database error on a quote", finding.Medium, confidenceLikely, 209
		f.Observed = sentence("a quote in %s brings a database error that the unchanged request does not get.", in)
		f.Impact = "The message tells an attacker about the database and the query."
		v.find(shownError.proof(v.Run), f)
	}
}
