package lab

import "slices"

// Truth says what a redactor must hide in a site's traffic, and what it must leave. It comes from what the lab made up and
// what the application issued, never from a redactor. It may list a secret or a personal value that no exchange holds.
type Truth struct {
	Secrets  []Secret   `json:"secrets"`
	Personal []Personal `json:"personal"`
	Hosts    []string   `json:"hosts"` // hidden in STRICT
	Keep     []string   `json:"keep"`  // harmless, and hidden in no mode
}

// A Secret is a value that gives access to something.
type Secret struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
	Class Class  `json:"cls"`
}

// A Class is a broad kind of secret.
type Class string

// The classes of secrets.
const (
	Credential Class = "credential" // gives access by itself
	CSRF       Class = "csrf"       // only together with a session
)

// Personal is a value that is about a person.
type Personal struct {
	Kind  string `json:"kind"` // email, phone, card, iban, national_id, birth, address or name
	Value string `json:"value"`
}

// AddCredential adds a secret that gives access by itself, and returns it.
func (t *Truth) AddCredential(kind, value string) string {
	t.addSecret(Secret{Kind: kind, Value: value, Class: Credential})
	return value
}

// AddCSRF adds a secret that guards against forged requests, and returns it.
func (t *Truth) AddCSRF(kind, value string) string {
	t.addSecret(Secret{Kind: kind, Value: value, Class: CSRF})
	return value
}

// AddPersonal adds personal values of one kind.
func (t *Truth) AddPersonal(kind string, values ...string) {
	for _, value := range values {
		t.Personal = appendNew(t.Personal, Personal{Kind: kind, Value: value})
	}
}

// AddHosts adds host names.
func (t *Truth) AddHosts(names ...string) { t.Hosts = appendNew(t.Hosts, names...) }

// AddHarmless adds texts that a tester needs to see. None may also be a part of something that is to be hidden.
func (t *Truth) AddHarmless(texts ...string) { t.Keep = appendNew(t.Keep, texts...) }

// addSecret keeps the kind under which a value was first added.
func (t *Truth) addSecret(secret Secret) {
	if !slices.ContainsFunc(t.Secrets, func(known Secret) bool { return known.Value == secret.Value }) {
		t.Secrets = append(t.Secrets, secret)
	}
}

func appendNew[T comparable](list []T, values ...T) []T {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}
