/* Names are taken word by word, so that "humid" holds no "id" and "year_built" is no bare year. */
#include "io/text/names.h"

#include <ctype.h>

#include "io/text/lines.h"
#include "io/words.h"

#define IDENTIFIERS "id,uid,uuid,guid,identifier,sku,isbn,ssn,upc,ean,fips,barcode,code"
#define NUMBERINGS "no,nr,num,number,nbr,idx,index,key,#"
/* What gets numbered to tell it apart. */
#define THINGS                                                                                     \
    "account,acct,card,case,client,cust,customer,driver,emp,employee,invoice,item,member,mobile,"  \
    "movie,order,part,participant,passenger,patient,person,phone,policy,product,receipt,record,"   \
    "ref,reference,respondent,roll,row,sample,serial,session,sl,sr,stock,store,student,subject,"   \
    "ticket,transaction,user"
/* A name that opens so is a flag or a count: has_id, num_id. */
#define QUANTIFIERS "has,is,n,num,count,total,avg,mean,lines,days,number"

static const struct {
    const char *names; /* without their punctuation */
    km_meaning meaning;
} whole_names[] = {
    {"cluster", KM_NAME_CLUSTER},
    {"indexlevel0,indexlevel1,rownames,rowname", KM_NAME_SAVED_INDEX},
    {"idx,index,row,rownum,obs,#,sno,srno,slno", KM_NAME_INDEX},
    {"no,nr,num,number,nº,n°,№", KM_NAME_NUMBER},
    {"year,yr,yyyy", KM_NAME_YEAR},
};

enum { MOST_WORDS = 12, LONGEST_JOINED = 32 };

typedef struct words {
    km_span list[MOST_WORDS];
    int count;
    char joined[LONGEST_JOINED];
    km_span whole;
} words;

static bool is_letter(char c) {
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80 || c == '#';
}

/* At punctuation, at a capital after a small letter, and around #. */
static void split(const char *name, words *found) {
    size_t length = 0;
    found->count = 0;
    for (const char *at = name; *at; at++) {
        if (!is_letter(*at))
            continue;
        bool opens = at == name || !is_letter(at[-1]) || *at == '#' ||
                     (islower((unsigned char)at[-1]) && isupper((unsigned char)*at));
        if (opens || found->count == 0) {
            found->count += found->count < MOST_WORDS;
            found->list[found->count - 1].begin = at;
        }
        found->list[found->count - 1].end = at + 1;
        if (length < LONGEST_JOINED)
            found->joined[length++] = *at;
    }
    found->whole = (km_span){found->joined, found->joined + length};
}

static bool is(km_span word, const char *list) {
    return km_is_one_of(word.begin, word.end, list);
}

/* Such as "userid" and "ORDERNO". */
static bool is_glued(km_span word) {
    for (const char *cut = word.begin + 1; cut < word.end; cut++)
        if (is((km_span){cut, word.end}, "id," NUMBERINGS) &&
            is((km_span){word.begin, cut}, THINGS))
            return true;
    return false;
}

static bool is_digits(km_span word) {
    return strspn(word.begin, "0123456789") == (size_t)(word.end - word.begin);
}

static km_meaning meaning_of_words(const words *name) {
    km_span first = name->list[0], last = name->list[name->count - 1];
    km_span before = name->list[name->count > 1 ? name->count - 2 : 0];
    if (name->count > 1 && (is(first, QUANTIFIERS) || is(before, "per,of,to,by,since")))
        return KM_NAME_PLAIN;
    if (is(last, "zip,zipcode,zip5,postcode,postalcode,postal,pincode,plz") ||
        (is(last, "code") && is(before, "zip,post,postal,pin")))
        return KM_NAME_POSTAL;
    bool numbers = name->count > 1 && is(last, NUMBERINGS);
    if (is(first, "id") || is(last, IDENTIFIERS) || is(name->whole, "phone") || is_glued(last) ||
        (numbers && is(before, THINGS ",id,code")))
        return KM_NAME_IDENTIFIER;
    if (is(first, "date") || is(last, "date,datetime,timestamp,dob,birthdate"))
        return KM_NAME_DATE;
    return numbers ? KM_NAME_SOME_NUMBER : KM_NAME_PLAIN;
}

km_meaning km_meaning_of(const char *name) {
    words found;
    split(name, &found);
    if (found.count == 0)
        return KM_NAME_PLAIN;
    /* What pandas and readr call a column of row numbers that had no name. */
    if ((found.count > 1 && is(found.list[0], "unnamed") && is(found.list[1], "0")) ||
        strcmp(name, "...1") == 0)
        return KM_NAME_SAVED_INDEX;
    if (found.count == 2 && is(found.list[0], "cluster") && is_digits(found.list[1]))
        return KM_NAME_CLUSTER;
    for (size_t i = 0; i < sizeof whole_names / sizeof *whole_names; i++)
        if (is(found.whole, whole_names[i].names))
            return whole_names[i].meaning;
    return meaning_of_words(&found);
}
