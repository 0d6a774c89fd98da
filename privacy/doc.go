// Package privacy turns text into text that may be shown to a model, and puts the real values back into a request
// that the tester approves. Start at Redactor.Text, which returns a Clean, and at Restore for the way back.
//
// # How a text is redacted
//
// The text is split into pieces, such as an HTTP head and its unpacked body. The rules of internal/detect scan each
// piece, and each encoded range is decoded and scanned in its turn. A second, sampled search (internal/known) then
// finds copies of those secrets and of the engagement's Known values. Each match is replaced by a stand-in: a marker
// such as [REDACTED:k3f7a2mq4x], whose handle identifies the secret, or in Strict a host's alias. Finally the
// tripwire marks what still looks like a password, so that the tester can be asked about it.
//
// Personal data is treated as secrets are, with markers such as [EMAIL:k3f7a2mq4x]. A random value with no name is
// hidden too, unless its place or the engagement's Known values show that it is harmless, as a record's id is.
//
// # Searching
//
// A search runs on Clean.Searchable. To spare most of the redacting, a Sieve first rules exchanges out by their stored bytes.
//
// # Which method to use
//
// The redactor must never confirm a model's guess at a secret. If a model could write "4711 4712" and get back
// "[REDACTED] 4712", it would have learned the secret. So any text that a model had a part in needs a method that
// knows which part. A value is guessable unless it is long and random.
//
//	The text is                                    Use                        What happens to known, guessable values
//	traffic, or what the tester typed              Text, Exchange, Host       they are hidden
//	a model's own reply, going back to it          Author.OwnText             they stay
//	made from a call's arguments alone             FromArguments              they stay
//	belay's complaint about a call's arguments     ArgumentError              they stay if the call holds them
//	other text that may quote those arguments      QuotingArguments           likewise, and the rules apply
//	the output of a decoder                        DecoderOutput              it depends on the ToolInput
//	the same, if stand-ins must not be compared    OutputWithUniformStandIns  it depends on the ToolInput
//	a model's note or finding, for any chat        StoredDraft                recorded guesses stay; look-alikes are hidden
//	the same, with real hosts for its aliases      StoredDraftWithHosts       likewise
//	a server's answer to what models wrote         QuotingDrafts              likewise, for the words that they wrote
//
// A guess is a known value in a model's text that the model had never been shown. It stays, just as a wrong guess
// does. A look-alike is a word with the shape of a hidden value: letters, digits and punctuation in the same
// places. Hiding every look-alike says nothing about which of them is right. A text's provenance records both,
// along with the mode that the model worked under.
//
// In stored text, a look-alike is hidden unless its writer had seen it or it is an everyday word. A value that its writer had
// read, or that was hidden only afterwards, is hidden together with the words of its shape in that text. Personal data has no
// look-alikes, or every capitalised word would be one.
//
// # Random values
//
// A random value stays only on evidence, in this order. If it travels as a credential anywhere in the engagement, it is
// hidden everywhere. If it is a record's id or a commit anywhere, it stays everywhere. Otherwise it stays where it is an
// asset's hash, a request id, a cursor, a public key, or OAuth's state or code_challenge. A well-known weak password such as
// 000000 is hidden only where it is a password, since a blank in a CSS colour would give it away.
//
// # Hostile text
//
// Three rules keep the work linear, and each hides more than usual. A value that many names lead to, such as the rest of a
// line after thousands of unclosed quotes, is hidden whole. Among very many secrets that stand close together, neighbours
// share one marker. Where both a known secret and the text repeat a short pattern at length, the run is hidden with some text
// after it. Memory grows with the number of distinct secrets and hosts, since each is remembered so that its echoes can be
// hidden.
//
// docs/privacy.md and docs/reference.md list what the rules miss.
package privacy
