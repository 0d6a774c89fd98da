package word

import "testing"

func TestValuesAreJudgedByTheirLooks(t *testing.T) {
	for name, c := range map[string]struct {
		judge   func([]byte) bool
		yes, no []string
	}{
		"SecretLike": {
			judge: SecretLike,
			yes:   []string{"Summer2024", "48151623", "vupolikamezu", "p@ssword"},
			no:    []string{"ab1", "required", "internationalization", "2026-01-02", "The 2FA code is wrong"},
		},
		"Literal": {
			judge: Literal,
			yes:   []string{"null", "TRUE", "^9.0.2", "${SECRET}", "<%= secret %>", "2026-01-02T03:04:05Z"},
			no:    []string{"nullable", "9.0", "$ecret"},
		},
		"HexOrUUID": {
			judge: HexOrUUID,
			yes:   []string{"9fceb02d", "3f2504e0-4f89-41d3-9a0c-0305e82c3301"},
			no:    []string{"9fceb02g", "3f25_04e0"},
		},
	} {
		for _, v := range c.yes {
			if !c.judge([]byte(v)) {
				t.Errorf("%s(%q) is false", name, v)
			}
		}
		for _, v := range c.no {
			if c.judge([]byte(v)) {
				t.Errorf("%s(%q) is true", name, v)
			}
		}
	}
}
