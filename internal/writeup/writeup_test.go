package writeup

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"belay/internal/finding"
)

// known is an engagement with the exchanges 1 to 9, the check's finding f2, and f3, which is edited.
type known struct{}

func (known) Evidence(e finding.Evidence) (finding.Evidence, error) {
	if e.Exchange > 9 {
		return e, errors.New("no such exchange")
	}
	e.Part = finding.Response
	return e, nil
}

func (known) Finding(id int64) (finding.Finding, error) {
	if id > 3 {
		return finding.Finding{}, errors.New("no such finding")
	}
	return finding.Finding{Edited: id == 3}, nil
}

func sample() finding.Finding {
	return finding.Finding{
		ID: 1, Title: "Orders are open", Severity: finding.High, CWE: 639, Edited: true, Includes: []int64{2},
		CVSS:     "CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N",
		Observed: "    code\n\n## Evidence\n### #99\n\\## Fix\n<!-- kept -->", Supposed: "```\n## Fix\n```", Impact: "# All of them.",
		Steps: []string{"Log in.", "Run:\n\n```sh\n1. x\n## y\n```\n- and look"}, Fix: "Check the owner.",
		Evidence: []finding.Evidence{
			{Exchange: 40, Part: finding.Response, Quote: " a\xff\x00\r\n\r\n<!-- b -->\r\n", Caption: "request: as bob"},
			{Exchange: 40, Part: finding.Request},
		},
	}
}

func TestADocumentReadsBackAsItsFindingHoweverItIsSaved(t *testing.T) {
	document := Format(sample(), []int64{7})
	for _, saved := range []string{
		document, "\ufeff" + strings.ReplaceAll(document, "\n", "\r\n"), "\n\n" + document + "\n\n",
		strings.NewReplacer("## Steps", "## STEPS ", "- severity: high", "Severity:HIGH", "639", "cwe-639").Replace(document),
		WithProblem(document, Mistake{3, errors.New("bad")}),
	} {
		if got, err := Parse(saved, sample(), known{}); err != nil || !reflect.DeepEqual(got, sample()) {
			t.Errorf("%s\nreads as %+v, %v", saved, got, err)
		}
	}
}

func TestEvidenceIsAddedOrderedAndCaptioned(t *testing.T) {
	got, err := Parse("# T\n## Steps\nFirst\n* Second\n## Evidence\n### @7 Request as bob\n> one\n>two\n### #40 request: Mine\n",
		sample(), known{})
	want := []finding.Evidence{
		{Exchange: 7, Part: finding.Response, Quote: "one\ntwo", Caption: "Request as bob"},
		{Exchange: 40, Part: finding.Request, Caption: "Mine"},
	}
	if err != nil || !reflect.DeepEqual(got.Evidence, want) || !reflect.DeepEqual(got.Steps, []string{"First", "Second"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if got.Severity != finding.High || got.CWE != 0 || got.Fix != "" || got.Includes != nil {
		t.Errorf("what was deleted stays, or the severity is gone: %+v", got)
	}
}

func TestAMistakeIsNamedWithItsLine(t *testing.T) {
	for document, want := range map[string]string{
		"\nno title":                           "line 2: start with the title",
		"## Fix\n":                             "line 1: start with the title",
		"# T\n- severity: dire":                "line 2: a severity is",
		"# T\n- severity: critical":            "line 2: the gravest severity is high",
		"# T\n- cwe: 79, 80":                   "line 2: a CWE is one number",
		"# T\n- cvss: 7.5":                     "line 2: a CVSS vector starts",
		"# T\nSome text":                       "line 2: only severity",
		"# T\n- includes: f1":                  "line 2: name other findings",
		"# T\n- includes: f3":                  "line 2: f3 has a write-up of its own",
		"# T\n- includes: f4":                  "line 2: f4: no such finding",
		"# T\n## Fix\n```\n## Evidence":        "line 3: this block of code has no end",
		"# T\n## Evidnce":                      "line 2: the sections are",
		"# T\n## Fix\n## fix":                  "line 3: there is a section Fix already",
		"# T\n## Evidence\n> a quote":          "line 3: under Evidence",
		"# T\n## Evidence\n### #1\nsome words": "line 4: under Evidence",
		"# T\n## Evidence\n\n### #10":          "line 4: no such exchange",
		"# T\n## Evidence\n### #1 a\n### #1 b": "line 4: this piece of evidence is there already",
	} {
		got, err := Parse(document, sample(), known{})
		if err == nil || !strings.HasPrefix(err.Error(), want) || !reflect.DeepEqual(got, sample()) {
			t.Errorf("%q: %v", document, err)
		}
	}
}

func TestARefusedDocumentNamesTheLineAsItNowStands(t *testing.T) {
	once := WithProblem("# T\nbad", Mistake{2, errors.New("why")})
	twice := WithProblem(once, Mistake{3, errors.New("why")})
	if once != twice || !HasProblem(once) || !strings.Contains(once, "line 3: why") || !strings.HasSuffix(once, "-->\n# T\nbad") {
		t.Errorf("got %q, then %q", once, twice)
	}
}

func TestACoverHasATitleOnlyAtItsStart(t *testing.T) {
	for document, want := range map[string][2]string{
		FormatCover("Acme", "One.\n\n# Two"): {"Acme", "One.\n\n# Two"},
		FormatCover("", ""):                  {},
		"\ufeffOne.\r\n# Two\r\n":            {"", "One.\n# Two"},
	} {
		if title, summary := ParseCover(document); [2]string{title, summary} != want {
			t.Errorf("%q reads as %q, %q", document, title, summary)
		}
	}
}

// Whatever a finding's texts hold, its document parses, and they cannot add evidence or change a rating.
func FuzzFormat(f *testing.F) {
	f.Add("x\n## Evidence\n### #1\n- severity: low")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Parse(text, sample(), known{})
		was := sample()
		was.Title, was.Observed, was.Fix, was.Steps, was.Evidence[0].Quote = "T"+text, text, text, []string{text, text}, text
		got, err := Parse(Format(was, nil), was, known{})
		if err != nil || !reflect.DeepEqual(got.Evidence, was.Evidence) || got.Severity != was.Severity || got.Impact != was.Impact {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func TestAHeadingInABlockOfCodeIsCode(t *testing.T) {
	for _, code := range []string{
		"```sh\n## Fix\n\\## Steps\n```", "~~~\n```\n## Fix\n~~~", "````\n```\n## Fix\n```\n````", "- ```\n## Fix\n  ```", "```a``` b",
	} {
		got, err := Parse("# T\n## Description\n"+code+"\n## Fix\nMend it.", sample(), known{})
		if err != nil || got.Observed != code || got.Fix != "Mend it." || !strings.Contains(Format(got, nil), code) {
			t.Errorf("%q reads as %+v, %v", code, got, err)
		}
	}
}

func TestABlockOfCodeThatAModelLeftOpenEndsWithItsSection(t *testing.T) {
	was := sample()
	was.Observed = "```\nopen"
	got, err := Parse(Format(was, nil), was, known{})
	if err != nil || got.Observed != "```\nopen\n```" || got.Impact != was.Impact {
		t.Errorf("got %+v, %v", got, err)
	}
}
