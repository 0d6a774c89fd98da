# Keeps mail in a file, where the lab reads it.
class MailFile
  def initialize(_settings); end

  def deliver!(message)
    File.write("mail.txt", message.decoded, mode: "a")
  end
end
