#include "io/text/units.h"

#include <stddef.h>

#include "io/words.h"

#define CURRENCIES                                                                                 \
    "$,£,€,¥,₹,₩,₽,₺,₪,₫,₱,฿,US$,A$,C$,R$,HK$,NZ$,USD,EUR,GBP,JPY,CNY,CHF,"    \
    "CAD,"                                                                                         \
    "AUD,"                                                                                         \
    "INR,"                                                                                         \
    "SEK,"                                                                                         \
    "NOK,"                                                                                         \
    "DKK,PLN,BRL,MXN,Rs,Rs.,kr,zł,Kč,元,円"
#define PREFIXES "m,k,c,d,µ,μ,u,n,p,h,M,G,T"
#define METRIC_UNITS "m,g,s,l,L,Hz,W,Wh,V,A,Ah,J,N,Pa,mol,bar,cal,eV,Ω,B,iB,bps,t,M"
/* These are also grades, seats and sizes, so they are units only after a blank. */
#define LONE_LETTERS "A,B,C,F,J,K,L,M,N,V,W,d,t"
#define SYMBOLS "%,‰,°,°C,°F,ºC,℃,℉,C,F,K,h,d"
#define WORDS                                                                                      \
    "kg,kb,mb,gb,tb,kw,kwh,mhz,ghz,ml,in,inch,inches,ft,foot,feet,yd,mi,mile,meter,metre,gram,lb," \
    "oz,ton,tonne,gal,liter,litre,cc,ha,acre,sqft,sqm,sec,second,min,minute,hr,hour,day,wk,week,"  \
    "mo,month,yr,year,mph,kph,kmh,kmpl,mpg,knot,rpm,bpm,fps,hp,bhp,psi,atm,mmhg,db,ppm,ppb,deg,"   \
    "degree,rad,px,dpi,percent,pct,count,pc,pt,point,unit,byte,bit,dollar,euro,cent"
/* A number and one of these make a date or a time. */
#define CALENDAR                                                                                   \
    "am,pm,a.m.,p.m.,ad,bc,ce,bce,jan,feb,mar,apr,may,jun,jul,aug,sep,sept,oct,nov,dec,january,"   \
    "february,march,april,june,july,august,september,october,november,december"

enum { LONGEST_UNIT = 20, LONGEST_CURRENCY = 4 };

static bool is_exactly(km_span text, const char *words) {
    return km_is_listed(text.begin, text.end, words, strncmp);
}

static km_span singular(km_span word) {
    word.end -= word.end - word.begin > 2 && (word.end[-1] | 0x20) == 's';
    return word;
}

static bool is_simple_unit(km_span text) {
    if (is_exactly(text, METRIC_UNITS "," SYMBOLS "," CURRENCIES))
        return true;
    for (const char *cut = text.begin + 1; cut <= text.begin + 2 && cut < text.end; cut++)
        if (is_exactly((km_span){text.begin, cut}, PREFIXES) &&
            is_exactly((km_span){cut, text.end}, METRIC_UNITS))
            return true;
    return km_is_one_of(text.begin, singular(text).end, WORDS) ||
           km_is_one_of(text.begin, text.end, WORDS);
}

static km_span without_power(km_span text) {
    static const char *const powers[] = {"²", "³", "^2", "^3", "2", "3"};
    for (size_t i = 0; i < sizeof powers / sizeof *powers; i++) {
        ptrdiff_t length = (ptrdiff_t)strlen(powers[i]);
        if (text.end - text.begin > length &&
            km_prefix_length(text.end - length, text.end, powers[i]))
            return (km_span){text.begin, text.end - length};
    }
    return text;
}

bool km_is_unit(km_span text) {
    if (text.end - text.begin > LONGEST_UNIT || km_is_one_of(text.begin, text.end, CALENDAR))
        return false;
    for (;;) {
        const char *slash = memchr(text.begin, '/', (size_t)(text.end - text.begin));
        if (!is_simple_unit(without_power((km_span){text.begin, slash ? slash : text.end})))
            return false;
        if (!slash)
            return true;
        text.begin = slash + 1;
    }
}

uint32_t km_unit_key(km_span unit) {
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (unit = singular(unit); unit.begin < unit.end; unit.begin++)
        hash = (hash ^ (unsigned char)*unit.begin) * 16777619U;
    return hash ? hash : 1;
}

static bool take(km_span *text, const char *prefix) {
    size_t length = km_prefix_length(text->begin, text->end, prefix);
    text->begin += length;
    return length > 0;
}

static bool take_blanks(km_span *text) {
    const char *begin = text->begin;
    while (take(text, " ") || take(text, "\xC2\xA0") || take(text, "\xE2\x80\xAF"))
        continue;
    return text->begin > begin;
}

/* A minus on either side, or brackets. */
static bool take_minus(km_span *text) {
    if (text->end - text->begin < 2)
        return false;
    bool brackets = *text->begin == '(' && text->end[-1] == ')';
    text->begin += brackets;
    if (!brackets && (take(text, "-") || take(text, "\xE2\x88\x92")))
        return true;
    bool trails = text->end[-1] == '-' && km_is_digit(text->end[-2]);
    text->end -= brackets || trails;
    return brackets || trails;
}

static km_span take_currency(km_span *text) {
    km_span sign = {text->begin, text->begin};
    while (sign.end < text->end && sign.end - sign.begin <= LONGEST_CURRENCY &&
           !km_is_digit(*sign.end) && !strchr(" -(", *sign.end) &&
           !km_prefix_length(sign.end, text->end, "\xC2\xA0"))
        sign.end++;
    if (sign.end == sign.begin || sign.end - sign.begin > LONGEST_CURRENCY ||
        !is_exactly(sign, CURRENCIES))
        return (km_span){text->begin, text->begin};
    text->begin = sign.end;
    take_blanks(text);
    return sign;
}

/* Digits, and the marks that a digit follows. */
static km_span take_number(km_span *text) {
    km_span number = {text->begin, text->begin};
    for (km_span rest = *text; rest.begin < rest.end; number.end = ++rest.begin) {
        if (km_is_digit(*rest.begin))
            continue;
        bool started = number.end > number.begin;
        if (started && (take(&rest, "e") || take(&rest, "E")))
            (void)(take(&rest, "-") || take(&rest, "+"));
        else if (!take(&rest, ".") && started)
            (void)(take(&rest, ",") || take(&rest, "'") || take(&rest, "’") || take_blanks(&rest));
        if (rest.begin == rest.end || !km_is_digit(*rest.begin))
            break;
    }
    text->begin = number.end;
    return number;
}

static bool is_one_word(km_span text) {
    for (const char *at = text.begin; at < text.end; at++)
        if ((unsigned char)*at < 0x80 && *at != '/' && ((*at | 0x20) < 'a' || (*at | 0x20) > 'z'))
            return false;
    return text.end - text.begin <= LONGEST_UNIT && !km_is_one_of(text.begin, text.end, CALENDAR);
}

bool km_split_measure(km_span text, km_measure *measure) {
    *measure = (km_measure){.negative = take_minus(&text), .known = true};
    take(&text, "+");
    measure->unit = take_currency(&text);
    bool is_amount = measure->unit.end > measure->unit.begin;
    measure->commas_group = is_amount && is_exactly(measure->unit, "$,£,¥,US$");
    measure->negative = measure->negative || (is_amount && take_minus(&text));
    measure->number = take_number(&text);
    if (measure->number.end == measure->number.begin)
        return is_amount && is_exactly(text, "-");
    if (text.begin == text.end)
        return is_amount || measure->negative;
    bool apart = take_blanks(&text);
    if (is_amount || text.begin == text.end || (*text.begin && strchr("-/:.", *text.begin)))
        return false;
    if (memchr(text.begin, ' ', (size_t)(text.end - text.begin)))
        return false; /* an address, say */
    measure->unit = text;
    measure->known = km_is_unit(text) && (apart || !is_exactly(text, LONE_LETTERS));
    return measure->known || (apart && is_one_word(text));
}
