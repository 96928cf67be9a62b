#include "io/format.h"

#include <string.h>

#include "io/words.h"

static const struct {
    const char *endings;
    km_format format;
    char delimiter;
} known[] = {
    {"csv", KM_FORMAT_TEXT, ','},
    {"tsv,tab", KM_FORMAT_TEXT, '\t'},
    {"txt", KM_FORMAT_TEXT, 0},
    {"npy", KM_FORMAT_NPY, 0},
    {"fvecs", KM_FORMAT_FVECS, 0},
    {"ivecs", KM_FORMAT_IVECS, 0},
    {"bvecs", KM_FORMAT_BVECS, 0},
    {"arff", KM_FORMAT_ARFF, 0},
    {"svm,libsvm,svmlight", KM_FORMAT_LIBSVM, 0},
    {"xlsx", KM_FORMAT_XLSX, 0},
    {"parquet,parq,pq", KM_FORMAT_PARQUET, 0},
    {"png", KM_FORMAT_PNG, 0},
    {"jpg,jpeg", KM_FORMAT_JPEG, 0},
    {"svg", KM_FORMAT_SVG, 0},
    {"html,htm", KM_FORMAT_HTML, 0},
    {"xls,xlsm,xlsb,ods,numbers,doc,docx,odt,rtf,pptx,json,jsonl,ndjson,xml,yaml,yml,toml,"
     "md,tex,sql,db,sqlite,sqlite3,duckdb,feather,arrow,ipc,orc,avro,h5,hdf,hdf5,h5ad,nc,mat,mtx,"
     "npz,pkl,pickle,joblib,pt,pth,onnx,safetensors,rds,rda,rdata,sav,dta,sas7bdat,fbin,u8bin,"
     "i8bin,zip,tar,tgz,gz,bz2,xz,zst,lz4,7z,rar,heic,avif,gif,bmp,tif,tiff,webp,pdf,ps,eps,"
     "svgz",
     KM_FORMAT_FOREIGN, 0},
};

km_ending km_ending_of(const char *path) {
    km_ending ending = {0};
    const char *end = path + strlen(path), *dot = strrchr(path, '.');
    if (dot && km_is_one_of(dot + 1, end, "gz")) {
        ending.gzip = true;
        end = dot;
        dot = memrchr(path, '.', (size_t)(end - path));
    }
    for (size_t i = 0; dot && i < sizeof known / sizeof *known; i++)
        if (km_is_one_of(dot + 1, end, known[i].endings)) {
            ending.format = known[i].format;
            ending.delimiter = known[i].delimiter;
        }
    return ending;
}
