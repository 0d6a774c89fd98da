package privacy

import "belay/privacy/internal/detect"

// Kind is the kind of a secret or of personal data, or Host. The numbers are stored.
type Kind uint8

// The kinds.
const (
	Cookie     = Kind(detect.Cookie)
	JWT        = Kind(detect.JWT)
	Password   = Kind(detect.Password)
	Credential = Kind(detect.Credential)
	Key        = Kind(detect.Key)
	Custom     = Kind(detect.Pattern) // hidden by the tester, in every mode
	Host       = Kind(detect.Host)
	Opaque     = Kind(detect.Opaque) // random, with nothing to say what it is

	Email      = Kind(detect.Email)
	Phone      = Kind(detect.Phone)
	Card       = Kind(detect.Card)
	IBAN       = Kind(detect.IBAN)
	NationalID = Kind(detect.NationalID)
	Birth      = Kind(detect.Birth)
	Address    = Kind(detect.Address)
	Name       = Kind(detect.Name)

	// RecordID is never hidden. Its sighting is the evidence that a random value is harmless, wherever else it stands.
	RecordID = Kind(detect.RecordID)
)

// IsPersonal reports whether the kind is one of personal data.
func (k Kind) IsPersonal() bool { return detect.Kind(k).IsPersonal() }

// IsNamedSecret reports whether a name or a format says that the value is a secret.
func (k Kind) IsNamedSecret() bool { return k >= Cookie && k <= Key }

// Noun returns what to call a value of the kind, for the tester.
func (k Kind) Noun() string { return descriptions[k].noun }

// descriptions has a noun for each kind, and the reason for hiding such a value.
var descriptions = map[Kind]struct{ noun, reason string }{
	Cookie:               {"cookie", "a cookie"},
	JWT:                  {"JWT", "a JWT"},
	Password:             {"password", "a password's name"},
	Credential:           {"token", "a credential's name"},
	Key:                  {"token", "a key's shape"},
	Custom:               {"value", "your pattern"},
	Host:                 {"host", "a host"},
	Kind(detect.TooDeep): {"value", "over 8 encodings deep"},
	Opaque:               {"value", "a random value that nothing marks as an id"},
	Email:                {"mail address", "a mail address"},
	Phone:                {"phone number", "a phone number"},
	Card:                 {"card number", "a card number"},
	IBAN:                 {"IBAN", "an IBAN"},
	NationalID:           {"national id", "a national id"},
	Birth:                {"date of birth", "a date of birth"},
	Address:              {"street address", "a street address"},
	Name:                 {"name", "a person's name"},
}

// reasonFor tells the tester why a span was hidden.
func reasonFor(span detect.Span) string {
	switch isCopy := span.Flags&detect.Copy != 0; {
	case span.Flags&detect.Packed != 0:
		return "base64 or hex that holds something hidden"
	case isCopy && span.Kind == detect.Pattern:
		return "a value that you hid"
	case isCopy && Kind(span.Kind).IsNamedSecret():
		return "a copy of a known secret"
	}
	return descriptions[Kind(span.Kind)].reason
}
