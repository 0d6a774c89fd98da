package cvss

import (
	"strings"
	"testing"
)

func TestScores(t *testing.T) {
	for vector, want := range map[string]string{
		example31: "6.5 (medium)",
		example40: "7.1 (high)",
		"cvss:3.1/av:n/ac:l/pr:n/ui:n/s:c/c:h/i:h/a:h":                          "10.0 (critical)",
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N":                          "6.1 (medium)",
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:N":                          "0.0 (none)",
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H/E:U":                      "9.0 (critical)",
		example31 + "/MC:N":                                                     "0.0 (none)",
		"CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N/U:Red": "9.3 (critical)",
	} {
		if got, err := Parse(" " + vector + "\n"); err != nil || got.String() != want || !strings.EqualFold(got.Vector, vector) {
			t.Errorf("%s: %#v, %v", vector, got, err)
		}
	}
}

func TestABadVectorIsAnsweredWithAnExample(t *testing.T) {
	for _, vector := range []string{"", "7.5", "CVSS:3.0/AV:N", "CVSS:3.1/AV:N", example31 + "/A:N", example31 + "/X", "CVSS:4.0/"} {
		if _, err := Parse(vector); err == nil || !strings.Contains(err.Error(), "/AV:N/AC:L/") {
			t.Errorf("%q: %v", vector, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(example31)
	f.Add(example40)
	f.Fuzz(func(t *testing.T, vector string) {
		if first, err := Parse(vector); err == nil {
			if again, err := Parse(first.Vector); again != first {
				t.Errorf("%#v reads again as %#v, %v", first, again, err)
			}
		}
	})
}
