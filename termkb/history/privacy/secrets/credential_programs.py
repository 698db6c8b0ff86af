"""Programs that take a secret, and where. An option named after a secret needs no entry here."""

from typing import NamedTuple


class CredentialSyntax(NamedTuple):
    #: Options whose value is a secret. A one-letter option may end a cluster or be joined to it.
    options: str = ""
    #: One-letter options whose value counts only if it is joined, as in `mysql -pVALUE`.
    joined_options: str = ""
    #: Options whose value is a user name, one of `:%/`, and a secret.
    user_options: str = ""
    #: If not empty, the entry applies only if one of these words follows the program.
    subcommands: str = ""
    #: The number of operands after the subcommand, or else the program, before a secret one.
    operand_index: int | None = None
    #: Other options that take a value, which is therefore no operand.
    value_options: str = ""


_SYNTAX_BY_PROGRAMS = (
    (
        "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh"
        " mysqlslap mysql_upgrade mariadb mariadb-dump mariadb-admin mariadb-check mariabackup"
        " mycli 7z 7za 7zr 7zz rar unrar",
        CredentialSyntax(joined_options="-p"),
    ),
    (
        "mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat mongotop cqlsh"
        " cypher-shell useradd usermod groupadd rabbitmqadmin evil-winrm crackmapexec nxc netexec"
        " rdesktop hydra medusa psexec ncftp ncftpget ncftpput unar couchbase-cli beeline mydumper"
        " myloader ovftool sshpass steghide veracrypt",
        CredentialSyntax("-p"),
    ),
    (
        "sqlcmd bcp osql tsql mssql-cli mosquitto_pub mosquitto_sub ipmitool zip unzip zipcloak"
        " kafkacat iscsiadm",
        CredentialSyntax("-P"),
    ),
    ("redis-cli valkey-cli keydb-cli redis-benchmark", CredentialSyntax("-a")),
    ("redis-cli valkey-cli", CredentialSyntax(subcommands="auth AUTH", operand_index=0)),
    (
        "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapcompare ldapmodrdn",
        CredentialSyntax("-w"),
    ),
    ("ldappasswd", CredentialSyntax("-w -s -a")),
    ("slappasswd", CredentialSyntax("-s")),
    ("ssh-keygen", CredentialSyntax("-N -P")),
    ("openssl", CredentialSyntax("-k -K -hmac")),
    ("openssl", CredentialSyntax(subcommands="passwd", operand_index=0, value_options="-salt -in")),
    ("snmpwalk snmpget snmpset snmpbulkwalk snmptrap snmptable", CredentialSyntax("-c -A -X")),
    ("plink pscp psftp putty", CredentialSyntax("-pw")),
    ("ccrypt ccencrypt ccdecrypt", CredentialSyntax("-K")),
    ("pdftotext pdfinfo pdftoppm", CredentialSyntax("-upw -opw")),
    (
        "security",
        CredentialSyntax(
            "-w -p -P",
            subcommands="add-generic-password add-internet-password"
            " unlock-keychain create-keychain import",
        ),
    ),
    ("gh", CredentialSyntax("-b --body", subcommands="secret")),
    ("az", CredentialSyntax("--value", subcommands="secret")),
    ("aws", CredentialSyntax("--value", subcommands="SecureString")),
    (
        "curl",
        CredentialSyntax("--oauth2-bearer", user_options="-u -U --user --proxy-user -E --cert"),
    ),
    ("http https xh httpie", CredentialSyntax(user_options="-a")),
    ("ab", CredentialSyntax(user_options="-A -P")),
    ("etcdctl", CredentialSyntax(user_options="-u --user")),
    (
        "smbclient rpcclient smbget smbmap smbcacls net winexe samba-tool",
        CredentialSyntax(user_options="-U --user"),
    ),
    ("xfreerdp wlfreerdp xfreerdp3", CredentialSyntax("/p: /gp: /pth:")),
    ("cmdkey", CredentialSyntax("/pass:")),
    ("lftp", CredentialSyntax(user_options="-u")),
    ("mysqladmin mariadb-admin nmcli", CredentialSyntax(subcommands="password", operand_index=0)),
    (
        "vault bao",
        CredentialSyntax(
            subcommands="login unseal", operand_index=0, value_options="-method -path -address"
        ),
    ),
    ("cargo", CredentialSyntax(subcommands="login", operand_index=0, value_options="--registry")),
    (
        "bw",
        CredentialSyntax(
            subcommands="unlock", operand_index=0, value_options="--passwordenv --passwordfile"
        ),
    ),
    ("bw", CredentialSyntax(subcommands="login", operand_index=1)),
    ("ngrok", CredentialSyntax(subcommands="authtoken add-authtoken add-api-key", operand_index=0)),
    ("wandb", CredentialSyntax(subcommands="login", operand_index=0, value_options="--host")),
    ("rclone", CredentialSyntax(subcommands="obscure", operand_index=0)),
    (
        "ansible-vault",
        CredentialSyntax(
            subcommands="encrypt_string",
            operand_index=0,
            value_options="--name -n --vault-id --vault-password-file --stdin-name",
        ),
    ),
    (
        "rabbitmqctl",
        CredentialSyntax(subcommands="add_user change_password authenticate_user", operand_index=1),
    ),
    ("mc mcli", CredentialSyntax(subcommands="alias", operand_index=4)),
    ("net", CredentialSyntax(subcommands="user", operand_index=1)),
    ("dscl", CredentialSyntax(subcommands="-passwd passwd", operand_index=1)),
    ("networksetup", CredentialSyntax(subcommands="-setairportnetwork", operand_index=2)),
    ("iwconfig", CredentialSyntax(subcommands="key", operand_index=0)),
    ("x11vnc", CredentialSyntax(subcommands="-storepasswd", operand_index=0)),
    ("neo4j-admin", CredentialSyntax(subcommands="set-initial-password", operand_index=0)),
    ("grafana-cli grafana", CredentialSyntax(subcommands="reset-admin-password", operand_index=0)),
    ("dotnet pulumi", CredentialSyntax(subcommands="user-secrets --secret", operand_index=2)),
    ("htpasswd", CredentialSyntax(subcommands="-n", operand_index=1, value_options="-C")),
    ("htpasswd mosquitto_passwd", CredentialSyntax(operand_index=2, value_options="-C -H")),
    ("htdigest", CredentialSyntax(operand_index=3)),
    ("ykman yubico-piv-tool", CredentialSyntax("-P -m")),
    ("pkcs11-tool espota", CredentialSyntax("-p -a")),
    ("doctl", CredentialSyntax("-t", subcommands="auth")),
    ("sendemail", CredentialSyntax("-xp")),
    ("swaks", CredentialSyntax("-ap")),
    ("ss-local ss-server sslocal ssserver", CredentialSyntax("-k")),
    ("airdecap-ng", CredentialSyntax("-p -w")),
    ("nsupdate dig", CredentialSyntax("-y")),
    ("isql", CredentialSyntax("-P", operand_index=2)),
    ("kubectl oc", CredentialSyntax("--from-literal", subcommands="secret")),
    ("create_ap", CredentialSyntax(operand_index=3)),
    ("prosodyctl ejabberdctl", CredentialSyntax(subcommands="register", operand_index=2)),
    ("wpa_passphrase", CredentialSyntax(operand_index=1)),
    ("mkpasswd", CredentialSyntax(operand_index=0, value_options="-m -S -R -l --method --salt")),
    ("oathtool ConvertTo-SecureString", CredentialSyntax(operand_index=0, value_options="-d -w")),
)

CREDENTIAL_SYNTAX: dict[str, list[CredentialSyntax]] = {}
for _programs, _syntax in _SYNTAX_BY_PROGRAMS:
    for _program in _programs.split():
        CREDENTIAL_SYNTAX.setdefault(_program.lower(), []).append(_syntax)

#: These take `user/password` as an operand.
ORACLE_CLIENTS = frozenset(("sqlplus", "sqlldr", "expdp", "impdp", "rman", "conn", "connect"))
#: In any program these subcommands take credentials, and `-p` is a password.
LOGIN_SUBCOMMANDS = frozenset(("login", "signin", "logon", "auth", "authenticate", "unlock"))
#: A command line that matches reads a secret from its standard input.
STDIN_CONSUMER = r"""(?x)
    \bsudo(?:\ -\S+(?:\ \w+)?){0,6}?\ (?:-[A-Za-z]*S|--stdin)
  | (?<![\w/.-])(?:\w{0,9}passwd|cryptsetup|kinit|su|openconnect|keepassxc-cli|secret-tool)(?!\S)
  | --(?:[\w-]{0,20}(?:password|passwd|passphrase|token|secret|key)-(?:stdin|fd)|with-token)
  | --(?:password|passphrase|key)-file[=\ ](?:-|/dev/stdin)
  | \b(?:secrets?\ (?:create|set|put|versions)|pass\ insert|login|encrypt_string)(?!\S)
"""
