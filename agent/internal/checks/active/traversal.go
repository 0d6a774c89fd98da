package active

import (
	"net/http"
	"slices"
	"strings"

	"belay/agent/internal/checks/input"
	"belay/internal/endpoint"
	"belay/internal/finding"
	"belay/internal/lazyregexp"
)

var (
	fileName = lazyregexp.New(`(?i)file|path|doc|page|template|include|folder|dir|image|img|attachment|` +
		`download|view|load|lang|locale|theme`)
	fileValue  = lazyregexp.New(`^[\w./ -]+\.[A-Za-z][A-Za-z0-9]{1,4}$`)
	folderName = lazyregexp.New(`^\w[\w.-]{0,39}$`)
)

// planTraversal asks for the input's own file along other paths. It never names a file that holds anything.
func planTraversal(b *builder, in input.Input) {
	named := b.folderInResponse(in)
	// A cookie such as lang goes with every request, so its name alone is too little reason.
	isNamedSo := in.Kind != input.Cookie && fileName().MatchString(in.Word()) && !anyNumber().MatchString(in.Value)
	mayBeFile := named != "" || fileValue().MatchString(in.Value) || isNamedSo
	// An upload, or a request that edits or deletes, would act on the other path.
	mayRead := in.Kind != input.FileName && (!b.changes || b.Subject.Request.Method == http.MethodPost)
	if !mayRead || in.Value == "" || !b.choice.Names(b.check) && (!mayBeFile || in.Incidental) {
		return
	}
	t := b.beginOn(in, "path-traversal")
	b.secondBaseline()
	neutral, missing := b.neutral(in), b.marker("folder")
	isRead := func(r *Run) bool { return r.differs(neutral, r.plan.baselines[:2]...) }
	dotted := b.add(put(in, "./"+input.Own), isRead)
	isPath := func(r *Run) bool { return r.resembles(dotted, baseline) && r.differs(dotted, neutral) }

	var empty emptyFile
	if !b.changes { // a request that moves or deletes its file must not be given this one
		empty = b.addEmptyFile(in, missing, isPath)
	}
	unproved := func(r *Run) bool { return isPath(r) && !empty.isRead(r) }
	var outAndIn contrasts
	for _, folder := range b.folderGuesses(in, named) {
		outAndIn = append(outAndIn, b.addContrast(twins{
			good: put(in, "../"+folder+"/"+input.Own), bad: put(in, "../"+missing+"/"+input.Own),
			alsoBad: []ref{neutral}, wanted: unproved, unlessProved: outAndIn,
		}))
	}
	above := b.add(put(in, "../"+input.Own), unproved)
	inAndOut := b.addContrast(twins{
		good: put(in, missing+"/../"+input.Own), bad: put(in, missing+"/"+input.Own), unlessProved: outAndIn,
		wanted: func(r *Run) bool { return r.resembles(above, neutral) },
	})
	t.judge = func(v verdict) {
		f := finding.Finding{
			Title: "Path traversal", Severity: finding.High, Confidence: confidenceProved, CWE: 22,
			Impact: "An attacker can reach other files that the application can, such as its settings and keys.",
			Fix:    "Look the file up by an id. Where a name must be used, resolve the path and refuse one outside the folder.",
		}
		if empty.isRead(v.Run) {
			f.Observed = sentence("%s reaches /dev/null, outside the application's folder; a missing file beside that one fails.", in)
			v.find(proof{probe: empty.null[0], again: empty.null[1], control: empty.missing[0], quote: v.responses[empty.null[0]].Line}, f)
		} else if c := outAndIn.holding(v.Run); c != nil {
			f.Severity, f.Confidence = finding.Medium, confidenceLikely
			f.Observed = sentence("%s reaches its own file by a path that leaves the folder and comes back.", in) +
				" A path that stays outside fails as a missing file does. A test of the resolved path could answer so too."
			v.find(c.proof(v.Run), f)
		} else if in.Kind != input.Segment && inAndOut.holds(v.Run) { // any router tidies a path
			f.Title, f.Severity, f.Confidence = "A file's path may hold dot segments", finding.Low, confidenceLead
			f.Observed = sentence("%s reaches its own file through a folder that does not exist and back.", in) +
				" No probe showed that it can leave its folder, and none was refused for trying."
			v.find(inAndOut.proof(v.Run), f)
		}
	}
}

// An emptyFile is the probes that ask for /dev/null, and for a missing file beside it. The zero value has none.
type emptyFile struct{ null, missing [2]ref }

func (b *builder) addEmptyFile(in input.Input, missing string, wanted func(*Run) bool) (e emptyFile) {
	const root = "../../../../../../../../../../../../"
	e.null[0] = b.add(put(in, root+"dev/null"), wanted)
	e.missing[0] = b.add(put(in, root+"dev/"+missing), func(r *Run) bool { return r.responses[e.null[0]].status/100 == 2 })
	e.missing[1] = b.repeat(e.missing[0], func(r *Run) bool { return r.differs(e.missing[0], e.null[0]) })
	e.null[1] = b.repeat(e.null[0], func(r *Run) bool { return r.answered(e.missing[1]) })
	return e
}

// isRead reports whether the one file was twice served, and the other twice got another status.
func (e emptyFile) isRead(r *Run) bool {
	if e == (emptyFile{}) || !r.answered(e.null[1], e.missing[1]) || r.responses[e.null[1]].status/100 != 2 {
		return false
	}
	d := r.difference(e.null[:], e.missing[:])
	return d.found && d.byStatus
}

// folderInResponse returns the folder that the captured response shows the input's file in, or "".
func (b *builder) folderInResponse(in input.Input) string {
	text := readResponse(0, b.Subject.Response).plainText()
	before, _, found := strings.Cut(text, "/"+in.Value)
	folder := before[strings.LastIndexByte(before, '/')+1:]
	if !found || in.Kind == input.Segment || in.Value == "" ||
		!strings.HasSuffix(before, "/"+folder) || !folderName().MatchString(folder) {
		return ""
	}
	return folder
}

// folderGuesses returns names that the file's folder may have. A request that may write is given no guess,
// since it could make the folder.
func (b *builder) folderGuesses(in input.Input, named string) (guesses []string) {
	guesses = []string{named}
	if !b.changes {
		segments, _ := endpoint.Split(pathOf(b.Subject.Request))
		usual := []string{in.Word(), in.Word() + "s", "files", "uploads", "docs"}
		guesses = slices.Concat(guesses, segments[max(0, len(segments)-2):], usual)
	}
	seen := map[string]bool{in.Value: true}
	return slices.DeleteFunc(guesses, func(guess string) bool {
		repeated := seen[guess]
		seen[guess] = true
		return repeated || !folderName().MatchString(guess)
	})
}
