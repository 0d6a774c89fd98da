package export

import (
	"cmp"
	"strings"

	"belay/internal/httpmsg"
)

// xmlIssue is what an <issue> says of itself, by element.
type xmlIssue map[string]string

// issueFields are the elements that are kept, as nextTag names them.
var issueFields = strings.Fields("name host path severity confidence issuedetail issuebackground remediationdetail remediationbackground")

// endIssue yields the issue, if there is one, after its evidence.
func (x *xmlReader) endIssue(fields xmlIssue) error {
	if len(fields) == 0 {
		return nil
	}
	rating := func(name string) string { return strings.ToUpper(strings.ReplaceAll(fields[name], " ", "_")) }
	issue := httpmsg.Issue{
		Name: fields["name"], Severity: rating("severity"), Confidence: rating("confidence"), Path: cmp.Or(fields["path"], "/"),
		Detail:      cmp.Or(fields["issuedetail"], fields["issuebackground"]),
		Remediation: cmp.Or(fields["remediationdetail"], fields["remediationbackground"]),
	}
	issue.Target, _, _ = httpmsg.SplitURL(fields["host"])
	clear(fields)
	return x.send(Item{Issue: &issue})
}
