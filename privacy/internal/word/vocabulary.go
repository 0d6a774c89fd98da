package word

import "strings"

// roles says what the last word of a name implies about its value. Each word also counts in the plural.
var roles = func() map[string]Role {
	all := map[string]Role{}
	for role, words := range map[Role]string{
		Password: `password passwd pass passphrase passcode pwd pw psw pswd pword pin otp totp cvv cvc mnemonic psk
			passwort kennwort wachtwoord motdepasse mdp contrasena senha`,
		Secret: `token secret auth authorization authorisation authentication session sess sid jwt bearer credential cred
			csrf xsrf antiforgery verifier sesskey cfid cftoken wpnonce samlresponse samlart wresult`,
		SecretIfRandom: `sig signature salt hmac assertion ticket saml pat dpop`,
		KeyOrCode:      `key code`,
		Cookie:         `cookie`,
		NameField:      `name property field type equiv label`,
		ValueField:     `value val content`,
		Host:           `host hostname authority fqdn domain server`,
		generic: `id hash hashed confirm confirmation old new current repeat retype again verify base data string str
			response hint plain plaintext raw enc encrypted encoded hex header input text prod dev live test first digest pem`,
	} {
		for w := range strings.FieldsSeq(words) {
			all[w], all[w+"s"] = role, role
		}
	}
	return all
}()

// qualifiers lists, for a word such as "key", the words before it that make it name a secret: api_key.
// Any word that names a secret by itself has the same effect: secret_key.
var qualifiers = map[string]*List{
	"key": NewList(`api access private priv signing sign enc encryption decryption crypto validation subscription
		master account shared preshared consumer app application admin functions hmac license licence role tls ssl ssh rsa client`),
	"code": NewList(`api access private signing enc recovery backup verification reset mfa fa sms device security login
		oob activation`),
	"nonce":  NewList(`wp`),
	"phrase": NewList(`seed recovery backup`),
	"answer": NewList(`security`),
}

// entryWords come before a "key" that is the name of a setting, not a secret: ParameterKey, meta_key.
var entryWords = NewList(`parameter setting config option meta`)

// needQualifier are the keys of qualifiers that have no role by themselves.
var needQualifier = NewList(`phrase answer answers nonce`)

// prefixes are written together with a following word, all in lower or upper case: dbpass, APIKEY.
var prefixes = strings.Fields(`api access secret auth private signing enc user admin db new old app client login
	account smtp ftp txt my x oauth pass require master`)

// endings name a secret whatever is written directly before them: csrfmiddlewaretoken, JSESSIONID.
var endings = []struct {
	text string
	role Role
}{
	{"token", Secret}, {"secret", Secret}, {"sessionid", Secret}, {"sessid", Secret}, {"apikey", Secret},
	{"password", Password}, {"passwd", Password}, {"pwd", Password},
}

// flagWords turn a name into a flag: has_password.
var flagWords = NewList(`has is use uses require requires need needs show hide allow enable forgot`)

// metadataWords end the names of fields that describe a secret without holding it: token_owner_id, secret_arn.
var metadataWords = NewList(`id ids uuid guid type kind name url uri endpoint path file arn ref version method provider issuer
	audience subject user owner fingerprint thumbprint prefix at date time nonce challenge request checksum
	address contract class`)

// literals are values that say that there is no secret, or are settings of fetch and OpenAPI.
var literals = NewList(`true false null nil none undefined include same-origin omit required optional string`)

// usualEndings are the endings of nearly all long English words.
var usualEndings = strings.Fields(`ion ment ing ty ive able ible ate ance ence ure ize ise ist ism ship al ly ed er or
	ar ic ent ant ry cy gy phy s ful ound ward work board ware place ct`)

// sentenceWords mark a value with spaces as a message, not a passphrase.
var sentenceWords = NewList(`the is are be must should cannot can not your please invalid required missing incorrect wrong expired
	enter has have was this`)

// everyday are words that any request, payload or note may hold.
var everyday = NewList(`
	http https get post put patch delete head options host accept content type length encoding language connection close keep alive
	user agent cookie authorization bearer basic origin referer location cache control date server text html json xml plain form
	application charset www urlencoded gzip deflate true false null api login logout admin search script alert img src onerror svg
	select union where order sleep test name data page path query body header request response parameter value token session
	password account access error status check found idor xss sql sqli csrf ssrf cors jwt url injection reflected stored missing
	also any are been both but can could does each from has have into its may more only other same see should some than that
	their them then there these they this used uses using was were what when which while who will with without would
	read reads send sends sent show shows return returns change allow allows input output users owner note here need needs`)
