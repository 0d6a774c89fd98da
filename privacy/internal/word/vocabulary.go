package word

import "strings"

// roles says what the last word of a name makes of its value. Each word also counts in the plural.
var roles = func() map[string]Role {
	all := map[string]Role{}
	for role, words := range map[Role]string{
		Password: `password passwd pass passphrase passcode pwd pw psw pswd pword pin otp totp cvv cvc mnemonic psk
			passwort kennwort wachtwoord motdepasse mdp contrasena senha`,
		Secret: `token secret auth authorization authorisation authentication session sess sid jwt bearer credential cred
			csrf xsrf antiforgery verifier sesskey cfid cftoken wpnonce samlresponse samlart wresult`,
		Doubtful: `sig signature salt hmac assertion ticket saml pat dpop`,
		Bare:     `key code`,
		Cookie:   `cookie`,
		Label:    `name property field type equiv label`,
		Holder:   `value val content`,
		Place:    `host hostname authority fqdn domain server`,
		trailer: `id hash hashed confirm confirmation old new current repeat retype again verify base data string str
			response hint plain plaintext raw enc encrypted encoded hex header input text prod dev live test first digest pem`,
	} {
		for w := range strings.FieldsSeq(words) {
			all[w], all[w+"s"] = role, role
		}
	}
	return all
}()

// qualifiers are the words after which another names a secret. So does any word that is one itself.
var qualifiers = map[string]*List{
	"key": NewList(`api access private priv signing sign enc encryption decryption crypto validation subscription
		master account shared preshared consumer app application admin functions hmac license licence role tls ssl ssh rsa client`),
	"code": NewList(`api access private signing enc recovery backup verification reset mfa fa sms device security login
		oob activation`),
	"nonce":  NewList(`wp`),
	"phrase": NewList(`seed recovery backup`),
	"answer": NewList(`security`),
}

// entries have a key that is the name of their value: ParameterKey, meta_key.
var entries = NewList(`parameter setting config option meta`)

// qualifiable are those of the words above that mean nothing alone.
var qualifiable = NewList(`phrase answer answers nonce`)

// prefixes get run together with a word in lower or upper case: dbpass, APIKEY.
var prefixes = strings.Fields(`api access secret auth private signing enc user admin db new old app client login
	account smtp ftp txt my x oauth pass require master`)

// endings name a secret whatever they are run together with: csrfmiddlewaretoken, JSESSIONID.
var endings = []struct {
	text string
	role Role
}{
	{"token", Secret}, {"secret", Secret}, {"sessionid", Secret}, {"sessid", Secret}, {"apikey", Secret},
	{"password", Password}, {"passwd", Password}, {"pwd", Password},
}

// questions turn a name into a flag: has_password.
var questions = NewList(`has is use uses require requires need needs show hide allow enable forgot`)

// facts are last words that tell about a secret and do not hold it: token_owner_id, secret_arn.
var facts = NewList(`id ids uuid guid type kind name url uri endpoint path file arn ref version method provider issuer
	audience subject user owner fingerprint thumbprint prefix at date time nonce challenge request checksum
	address contract class`)

// literals are values that say that there is no secret, or are settings of fetch and OpenAPI.
var literals = NewList(`true false null nil none undefined include same-origin omit required optional string`)

// usualEndings are those of nearly all long English words.
var usualEndings = strings.Fields(`ion ment ing ty ive able ible ate ance ence ure ize ise ist ism ship al ly ed er or
	ar ic ent ant ry cy gy phy s ful ound ward work board ware place ct`)

// glue are words that make a sentence of a phrase.
var glue = NewList(`the is are be must should cannot can not your please invalid required missing incorrect wrong expired
	enter has have was this`)
