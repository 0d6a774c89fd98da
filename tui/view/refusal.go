package view

import "strings"

// Refusal rewords for the tester what a model is told of a call that was blocked or has failed.
// It leaves out the policy's code, and speaks to the tester rather than of them.
func Refusal(text string) string {
	text = strings.TrimPrefix(text, "Not run, ")
	for _, policy := range []string{"disabled", "unsafe_blocked", "pro_only", "out_of_scope", "concurrency_limited"} {
		text = strings.TrimPrefix(text, policy+": ")
	}
	return strings.NewReplacer(
		"the unsafe switch is off; the tester can type /unsafe on, or pass --unsafe",
		"the unsafe switch is off, so belay sends and changes nothing; type /unsafe on, or start belay with --unsafe",
		"only the tester can add it, with", "to send it all the same, type",
		"only the tester can permit that, with", "to permit that, type",
		"the tester can type", "type", "have the tester set", "set",
		"the tester's", "your", "the tester has", "you have", "the tester asks", "you ask", "the tester", "you",
	).Replace(text)
}
